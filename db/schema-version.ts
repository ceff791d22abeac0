import type pg from 'pg'

const UNDEFINED_TABLE = '42P01'

/** One cheap query, so that a command on a current database does not load the migrator. */
export async function appliedMigrations(client: pg.Client): Promise<number> {
  try {
    return (await client.query('SELECT FROM kysely_migration')).rowCount ?? 0
  } catch (error) {
    if ((error as pg.DatabaseError).code === UNDEFINED_TABLE) return 0
    throw error
  }
}
