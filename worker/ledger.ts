import type pg from 'pg'
import type { Home } from '../activities/home.ts'
import { shipped } from '../activities/package-root.ts'
import { messageOf, PawlError } from '../core/errors.ts'
import { openClient } from '../db/connection.ts'
import { isUpToDate } from '../db/schema-version.ts'
import { ensurePostgres, type PostgresEndpoint } from './stack/postgres.ts'
import type { Say } from './stack/say.ts'

export interface Ledger extends PostgresEndpoint {
  /** The caller closes it. */
  readonly client: pg.Client
}

/** An agent has a login of its own, and neither starts nor changes anything of the stack. */
export function isAgent(): boolean {
  return process.env.PAWL_WORKER_ID !== undefined
}

async function bringUpToDate(client: pg.Client, url: string): Promise<void> {
  const migrations = shipped('db', 'migrations')
  if (await isUpToDate(client, migrations)) return
  const [{ openDatabase }, { migrate }] = await Promise.all([import('../db/database.ts'), import('../db/migrate.ts')])
  const db = openDatabase(url, 'daemon')
  await migrate(db, migrations).finally(() => db.destroy())
}

/** Starts Postgres if need be, and brings the tables up to date. */
export async function openLedger(home: Home, actor: string, say: Say): Promise<Ledger> {
  const endpoint = await ensurePostgres(home, say)
  const client = await openClient(endpoint.url, actor).catch((error) => {
    const cure = endpoint.embedded ? 'See `pawl doctor`.' : 'Check PAWL_DATABASE_URL, and that the server runs.'
    throw new PawlError(`Postgres cannot be reached: ${messageOf(error) || error.code}.\n${cure}`)
  })
  if (!isAgent()) await bringUpToDate(client, endpoint.url)
  return { ...endpoint, client }
}
