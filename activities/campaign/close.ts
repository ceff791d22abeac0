import { describeAudit } from '../../core/verdict/describe-audit.ts'
import { currentAudit } from '../../db/audits.ts'
import type { Db } from '../../db/database.ts'
import { missingLessons } from '../../db/lessons.ts'
import { finishStop } from '../../db/projects.ts'
import type { Project } from '../../db/tables.ts'

/**
 * The last step of a stop, which writes the lessons that the watchdog has not.
 * Its note reaches whoever waits on the inbox, also when no watchdog wrote a report.
 */
export async function closeCampaign(tx: Db, project: Project, reason: string): Promise<void> {
  for (const lesson of await missingLessons(tx, project, reason))
    await tx.insertInto('lessons').values(lesson).execute()
  // Agents can read comments, so the holdout's figures stay out.
  const gains = (await currentAudit(tx, project)).filter(({ suite }) => suite === 'main')
  const result = gains.some(({ pairs }) => pairs > 0)
    ? gains.map(describeAudit).join('\n')
    : 'The head is still the baseline.'
  const body = `${project.name} has stopped. ${reason}\n${result}`
  await tx
    .insertInto('comments')
    .values({ project_id: project.id, author: 'daemon', kind: 'note', priority: 3, body })
    .execute()
  await finishStop(tx, project.id)
}
