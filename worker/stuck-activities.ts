import type { Info } from '@temporalio/activity'
import { CancelledFailure, type Client } from '@temporalio/client'
import type { ActivityInterceptorsFactory } from '@temporalio/worker'
import { isTryLater } from '../activities/evaluate/evaluate.ts'
import { messageOf } from '../core/errors.ts'
import { escalate } from '../db/comments.ts'
import type { Db } from '../db/database.ts'

/** With the retry policy's growing waits, this is after some 8 s. */
const FAILURES_BEFORE_TELLING = 5

async function tell(db: Db, client: Client, { workflowExecution, activityType }: Info, error: unknown): Promise<void> {
  const workflowId = workflowExecution?.workflowId ?? ''
  const { typedSearchAttributes } = await client.workflow.getHandle(workflowId).describe()
  const name = typedSearchAttributes.get({ name: 'PawlProject', type: 'KEYWORD' }) ?? ''
  const project = await db
    .selectFrom('projects')
    .select(['id', 'resumed_at'])
    .where('name', '=', name)
    .executeTakeFirst()
  if (!project) return
  const body = `The step ${activityType} of ${workflowId} keeps failing. No agent or candidate is blamed, and it is tried again until you mend the cause: ${messageOf(error)}`
  // One cause usually stops the same step of every run.
  await escalate(db, project.id, `stuck/${activityType}/${project.resumed_at?.getTime()}`, body)
}

/** Activities are retried for ever, so a person has to hear of one that cannot succeed. */
export function reportStuckActivities(db: Db, client: Client): ActivityInterceptorsFactory {
  // Not Temporal's count of attempts, which restarts and "try later" raise too.
  const failures = new Map<string, number>()
  return ({ info }) => ({
    inbound: {
      async execute(input, next) {
        const step = `${info.workflowExecution?.workflowId}/${info.activityType}`
        const count = (failures.get(step) ?? 0) + 1
        failures.delete(step)
        try {
          return await next(input)
        } catch (error) {
          if (isTryLater(error) || error instanceof CancelledFailure) throw error
          failures.set(step, count)
          // The cause may be that the database or Temporal is down. Then a later attempt tells.
          if (count >= FAILURES_BEFORE_TELLING) await tell(db, client, info, error).catch(() => {})
          throw error
        }
      },
    },
  })
}
