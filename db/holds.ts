import { type Db, inTransaction } from './database.ts'
import { recordEvent } from './events.ts'

/** Keeps the project from starting agents, or with a null `reason`, lets it again. Gives whether that is news. */
export function setHold(db: Db, project_id: number, key: string, reason: string | null): Promise<boolean> {
  return inTransaction(db, async (tx) => {
    const held = tx.deleteFrom('holds').where((eb) => eb.and({ project_id, key }))
    const earlier = await held.returning('reason').executeTakeFirst()
    if (reason !== null) await tx.insertInto('holds').values({ project_id, key, reason }).execute()
    const changed = (earlier === undefined) !== (reason === null)
    const kind = reason === null ? 'project.released' : 'project.held'
    if (changed) await recordEvent(tx, { project_id, kind, target_kind: 'project', target_id: project_id })
    return changed
  })
}

export async function holdsOn(db: Db, projectId: number): Promise<string[]> {
  const holds = await db
    .selectFrom('holds')
    .select('reason')
    .where('project_id', '=', projectId)
    .orderBy('key')
    .execute()
  return holds.map(({ reason }) => reason)
}

export async function heldProjects(db: Db, key: string): Promise<Set<number>> {
  const holds = await db.selectFrom('holds').select('project_id').where('key', '=', key).execute()
  return new Set(holds.map(({ project_id }) => project_id))
}
