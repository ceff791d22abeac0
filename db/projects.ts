import { type RawBuilder, sql } from 'kysely'
import type { Stop } from '../core/campaign/stop.ts'
import { type Db, inTransaction, NOW } from './database.ts'
import type { Evaluator, Project } from './tables.ts'

export function getProject(db: Db, id: number): Promise<Project> {
  return db.selectFrom('projects').selectAll().where('id', '=', id).executeTakeFirstOrThrow()
}

export function listProjects(db: Db): Promise<Project[]> {
  return db.selectFrom('projects').selectAll().orderBy('id').execute()
}

export function getEvaluator(db: Db, id: number): Promise<Evaluator> {
  return db.selectFrom('evaluators').selectAll().where('id', '=', id).executeTakeFirstOrThrow()
}

/** Serialises the daemon's decisions on one project. An agent's foreign-key locks do not conflict with this one. */
export function withProjectLocked<T>(db: Db, id: number, work: (tx: Db, project: Project) => Promise<T>): Promise<T> {
  return inTransaction(db, async (tx) => {
    const locked = tx.selectFrom('projects').selectAll().where('id', '=', id).forNoKeyUpdate()
    return work(tx, await locked.executeTakeFirstOrThrow())
  })
}

/** Whether its campaign workflow should exist: also while a stopped one wraps up. */
export function isLive(project: Pick<Project, 'status' | 'stopped_at'>): boolean {
  return project.status !== 'ready' && project.stopped_at === null
}

export function liveProjectsOn(db: Db, host: string): Promise<Pick<Project, 'id' | 'path' | 'config'>[]> {
  const live = db.selectFrom('projects').where('status', '<>', 'ready').where('stopped_at', 'is', null)
  return live.select(['id', 'path', 'config']).where('host', '=', host).execute()
}

export const ACTIVE_SECONDS: RawBuilder<number> = sql<number>`earlier_seconds
  + CASE WHEN status = 'active' THEN extract(epoch FROM clock_timestamp() - resumed_at) ELSE 0 END`

export async function activate(db: Db, id: number): Promise<void> {
  const notStopping = { stop_cause: null, stopped_reason: null, stopping_since: null, stopped_at: null }
  await db
    .updateTable('projects')
    .set({ ...notStopping, status: 'active', earlier_seconds: ACTIVE_SECONDS, resumed_at: NOW, waiting_for: null })
    .set({ started_at: sql`coalesce(started_at, ${NOW})` })
    .where('id', '=', id)
    .execute()
}

export async function deactivate(db: Db, id: number, status: 'paused' | 'stopped'): Promise<void> {
  await db.updateTable('projects').set({ status, earlier_seconds: ACTIVE_SECONDS }).where('id', '=', id).execute()
}

export async function beginStop(db: Db, id: number, { cause, reason }: Stop): Promise<void> {
  await db
    .updateTable('projects')
    .set({ stop_cause: cause, stopped_reason: reason, stopping_since: sql`coalesce(stopping_since, ${NOW})` })
    .where('id', '=', id)
    .execute()
}

export async function finishStop(db: Db, id: number): Promise<void> {
  await db.updateTable('projects').set({ stopped_at: NOW }).where('id', '=', id).execute()
  await deactivate(db, id, 'stopped')
}

/** All that have not stopped, and the last few that have. */
export async function currentProjects(
  db: Db,
  stopped: number | undefined,
): Promise<{ projects: Project[]; omitted: number }> {
  const ended = db.selectFrom('projects').select('id').where('stopped_at', 'is not', null).orderBy('stopped_at', 'desc')
  const old = stopped === undefined ? [] : (await ended.offset(stopped).execute()).map(({ id }) => id)
  const projects = await db
    .selectFrom('projects')
    .selectAll()
    .where(sql<boolean>`id <> ALL (${old})`)
    .orderBy('id')
    .execute()
  return { projects, omitted: old.length }
}
