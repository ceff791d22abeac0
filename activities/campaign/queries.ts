import { sql } from 'kysely'
import type { CampaignState } from '../../core/campaign/state.ts'
import { rolesOf } from '../../core/config/roles.ts'
import { describeFault, type UserQuery, userQueries } from '../../core/user-query.ts'
import { escalate } from '../../db/comments.ts'
import type { Db } from '../../db/database.ts'
import { HAS_HAD_ITS_CHANCE } from '../../db/sweep-history.ts'
import type { Project } from '../../db/tables.ts'
import { queryLogin, runUserQuery } from '../../db/user-queries.ts'
import type { Context } from '../context.ts'
import { digest } from '../digest.ts'

/** A query that ran out of time would slow down every turn. */
const REST_AFTER_TIMEOUT = '5 minutes'

interface Answer {
  readonly query: UserQuery
  readonly ids: readonly number[]
  /** The agents that it has started since it last returned no row. */
  readonly started: number
}

/** A query that fails returns no row. */
async function answer(ctx: Context, tx: Db, project: Project, query: UserQuery): Promise<Answer> {
  const key = digest(`${query.role}/${query.text}`)
  const { rows } = await sql<{ since: string; started: number; resting: boolean | null; wasTrue: boolean }>`
    WITH agents AS (SELECT * FROM workers WHERE project_id = ${project.id} AND kind = ${query.role})
    SELECT coalesce((SELECT max(claimed_at) FROM agents WHERE ${HAS_HAD_ITS_CHANCE}), created_at)::text AS since,
      (SELECT count(*) FROM agents WHERE 'sql' = ANY (triggers) AND claimed_at >= true_since) AS started,
      timed_out_at > now() - ${REST_AFTER_TIMEOUT}::interval AS resting,
      true_since IS NOT NULL AS "wasTrue"
    FROM projects LEFT JOIN query_states ON project_id = id AND key = ${key} WHERE id = ${project.id}`.execute(tx)
  const [state] = rows
  if (!state || state.resting) return { query, ids: [], started: 0 }
  const result = await runUserQuery(queryLogin(ctx.databaseUrl, ctx.installation), query, project.id, state.since)
  const ids = result.kind === 'rows' ? result.ids : []
  const isTrue = query.kind === 'when' && ids.length > 0
  if (isTrue !== state.wasTrue || result.kind === 'timed_out')
    await sql`
      INSERT INTO query_states VALUES (${project.id}, ${key},
        CASE WHEN ${isTrue} THEN clock_timestamp() END, CASE WHEN ${result.kind === 'timed_out'} THEN now() END)
      ON CONFLICT (project_id, key) DO UPDATE SET true_since = excluded.true_since, timed_out_at = excluded.timed_out_at`.execute(
      tx,
    )
  if (result.kind !== 'rows') {
    const effect = query.kind === 'when' ? 'the trigger does not fire' : 'the role takes no idea'
    const body = `${describeFault(query, result)}\nWhile it fails, ${effect}. Mend it, then run \`pawl init\`.`
    await escalate(tx, project.id, `query/${key}`, body)
  }
  return { query, ids, started: state.started }
}

/** Adds what the users' queries return. They run after the state was read, so they have seen each of its ideas. */
export async function withUserQueries(
  ctx: Context,
  tx: Db,
  project: Project,
  state: CampaignState,
): Promise<CampaignState> {
  if (state.paused || state.stop) return state
  const roles = rolesOf(project.config).filter(({ maxConcurrent }) => maxConcurrent > 0)
  const answers = await Promise.all(userQueries(roles).map((query) => answer(ctx, tx, project, query)))
  const takes = answers
    .filter(({ query }) => query.kind === 'takes')
    .map(({ query, ids }) => [query.role, new Set(ids)] as const)
  const sweeps = [...state.sweeps].map(([role, history]) => {
    const fired = answers.filter(({ query, ids }) => query.role === role && ids.length > 0)
    return [
      role,
      { ...history, trueQueries: new Map(fired.map(({ query, started }) => [query.text, started])) },
    ] as const
  })
  return { ...state, queue: { ...state.queue, takes: new Map(takes) }, sweeps: new Map(sweeps) }
}
