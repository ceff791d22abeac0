import { sql } from 'kysely'
import type { Db } from './database.ts'
import type { Project, Trial } from './tables.ts'

/** The caller's trial of the same files whose result it has not seen, or else a new one. */
export async function requestTrial(db: Db, project: Project, tree: string): Promise<number> {
  const unseen = await db
    .selectFrom('trials')
    .select('id')
    .where((eb) => eb.and({ project_id: project.id, tree_sha: tree, collected: false }))
    .where('worker_id', 'is not distinct from', sql<number>`(current_agent()).id`)
    .where((eb) => eb.or([eb('evaluator_id', 'is', null), eb('evaluator_id', '=', project.evaluator_id)]))
    .executeTakeFirst()
  const insert = db.insertInto('trials').values({ project_id: project.id, tree_sha: tree }).returning('id')
  return (unseen ?? (await insert.executeTakeFirstOrThrow())).id
}

/** Nothing until it has finished. */
export function collectTrial(db: Db, id: number): Promise<Trial | undefined> {
  return db
    .updateTable('trials')
    .set({ collected: true })
    .where('id', '=', id)
    .where('finished_at', 'is not', null)
    .returningAll()
    .executeTakeFirst()
}
