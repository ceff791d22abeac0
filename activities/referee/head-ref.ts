import { headRef } from '../../core/refs.ts'
import { getCandidate } from '../../db/candidates.ts'
import type { Db } from '../../db/database.ts'
import { withProjectLocked } from '../../db/projects.ts'
import { updateRefs } from '../git/commits.ts'

/** The row is the truth. Whoever may have moved the head calls this, also when repeating after a crash. */
export function repairHeadRef(db: Db, projectId: number): Promise<void> {
  return withProjectLocked(db, projectId, async (tx, project) => {
    const head = await getCandidate(tx, project.head_id)
    await updateRefs(project.survey.repository, { [headRef(project.name)]: head.commit_sha })
  })
}
