import { readdirSync } from 'node:fs'
import type pg from 'pg'

const UNDEFINED_TABLE = '42P01'

/** One cheap query, so that a command on a current database does not load the migrator. */
export async function isUpToDate(client: pg.Client, migrationsFolder: string): Promise<boolean> {
  try {
    const { rowCount } = await client.query('SELECT FROM kysely_migration')
    return rowCount === readdirSync(migrationsFolder).length
  } catch (error) {
    if ((error as pg.DatabaseError).code === UNDEFINED_TABLE) return false
    throw error
  }
}
