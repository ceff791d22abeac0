import { messageOf } from '../../core/errors.ts'
import { getProject } from '../../db/projects.ts'
import type { Context } from '../context.ts'
import { digest } from '../digest.ts'
import { syncDocuments } from './documents.ts'

/** At a stop nobody is at the terminal, so the warnings become a note. A missing folder must not hold up the stop. */
export async function archiveDocuments({ db }: Context, projectId: number): Promise<void> {
  const warnings = await syncDocuments(db, await getProject(db, projectId)).catch((error) => [
    `The documents were not synced: ${messageOf(error)}`,
  ])
  if (warnings.length === 0) return
  const body = warnings.join('\n')
  await db
    .insertInto('comments')
    .values({ project_id: projectId, author: 'daemon', priority: 4, key: `documents/${digest(body)}`, body })
    .onConflict((conflict) => conflict.columns(['project_id', 'key']).doNothing())
    .execute()
}
