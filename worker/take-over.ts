import { ApplicationFailure, type Client, type WorkflowExecutionDescription } from '@temporalio/client'

const STARTED = 2

/** How the Web UI names this daemon. */
export function daemonIdentity(host: string): string {
  return `${process.pid}@${host}`
}

/**
 * A host has one daemon, so what another has started here was left by a dead one. Failing that attempt spares the
 * wait for its heartbeat to time out. If this fails, the timeout still comes.
 */
export async function takeOverActivities(
  client: Client,
  { workflowId, runId, raw }: WorkflowExecutionDescription,
  host: string,
): Promise<void> {
  const orphans = (raw.pendingActivities ?? []).filter(
    ({ state, lastWorkerIdentity: by }) => state === STARTED && by?.endsWith(`@${host}`) && by !== daemonIdentity(host),
  )
  const failure = ApplicationFailure.create({ message: 'Its daemon has ended.', nextRetryDelay: 1, category: 'BENIGN' })
  await Promise.allSettled(
    orphans.map(({ activityId }) => client.activity.fail({ workflowId, runId, activityId: activityId ?? '' }, failure)),
  )
}
