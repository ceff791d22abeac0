export { clusterMajor } from './cluster/layout.ts'
export { cacheFolder } from './programs/cache.ts'
export { findPostgres, type PostgresPrograms, providePostgres } from './programs/postgres.ts'
export { findTemporal, provideTemporal, type TemporalProgram } from './programs/temporal.ts'
