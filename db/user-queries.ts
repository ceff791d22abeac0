import type pg from 'pg'
import { messageOf } from '../core/errors.ts'
import { compileQuery, type QueryFault, type UserQuery } from '../core/user-query.ts'
import { openClient, runStatement, withLogin } from './connection.ts'
import type { Installation } from './tables.ts'

const TIME_LIMIT_SECONDS = 3

export type QueryResult =
  | { readonly kind: 'rows'; readonly ids: readonly number[] }
  /** `invalid` would fail on any data. */
  | ({ readonly kind: 'invalid' | 'failed' | 'timed_out' } & QueryFault)

export function queryLogin(databaseUrl: string, { id, query_password }: Installation): string {
  return withLogin(databaseUrl, `pawl_${id}_query`, query_password)
}

function faultOf(error: pg.DatabaseError, { text }: UserQuery, sql: string, offset: number): QueryResult {
  if (error.code === '57014')
    return { kind: 'timed_out', at: undefined, cause: `it took more than ${TIME_LIMIT_SECONDS} s` }
  // Postgres counts code points, from 1.
  const at = error.position ? [...sql].slice(0, Number(error.position) - 1).join('').length - offset : undefined
  // Past its end, Postgres would name a bracket that Pawl put there.
  if (at !== undefined && at >= text.length) return { kind: 'invalid', at, cause: 'it ends before it is complete' }
  const invalid = at !== undefined || /^(42|25|0A|08P01)/.test(error.code ?? '')
  const hint = error.hint ? `. ${error.hint.replace(/\.$/, '')}` : ''
  return { kind: invalid ? 'invalid' : 'failed', at, cause: messageOf(error) + hint }
}

/** On a connection of its own, which is then thrown away with whatever the query has set. */
export async function runUserQuery(
  login: string,
  query: UserQuery,
  projectId: number,
  since: string,
): Promise<QueryResult> {
  const { sql, offset } = compileQuery(query)
  const client = await openClient(login, 'query')
  try {
    await client.query(`SET statement_timeout = '${TIME_LIMIT_SECONDS}s'`)
    const { rows } = await runStatement(client, sql, { values: [projectId, since] })
    return { kind: 'rows', ids: rows.map(({ id }) => id) }
  } catch (error) {
    // A lost connection or a shutdown is not the query's fault.
    if (!(error as pg.DatabaseError).severity || /^57P/.test((error as pg.DatabaseError).code ?? '')) throw error
    return faultOf(error as pg.DatabaseError, query, sql, offset)
  } finally {
    await client.end()
  }
}
