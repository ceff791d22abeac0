export type HostTables = Record<never, never>
