import type { Db } from './database.ts'

/** Raised once for each `key`. */
export async function escalate(db: Db, projectId: number, key: string, body: string): Promise<void> {
  await db
    .insertInto('comments')
    .values({ project_id: projectId, author: 'daemon', kind: 'escalation', key, body })
    .onConflict((conflict) => conflict.columns(['project_id', 'key']).doNothing())
    .execute()
}

export async function hasFinding(db: Db, author: string): Promise<boolean> {
  const findings = db.selectFrom('comments').select('id').where('author', '=', author).where('kind', '=', 'finding')
  return (await findings.limit(1).executeTakeFirst()) !== undefined
}
