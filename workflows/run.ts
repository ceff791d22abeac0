import { CancellationScope, patched, upsertSearchAttributes } from '@temporalio/workflow'
import type { Pinned, RunSummary } from '../activities/types.ts'
import type { Placement } from '../core/placement.ts'
import { ledger } from './activities.ts'
import { withAgent } from './agent.ts'
import { startOverIfLong } from './history.ts'
import { chosenHost } from './hosts.ts'
import { type Alarm, listenForSignals } from './wake.ts'

/** Only for a signal that was lost. */
const LOOK_ANYWAY_MS = 60_000

async function score(agentsPlace: Placement, alarm: Alarm, { submissionId, candidateId }: Pinned): Promise<void> {
  const host = chosenHost(
    (current) => ledger('Choose a host').placeScreen(submissionId, current),
    agentsPlace.kind === 'fixed' ? agentsPlace : undefined,
  )
  let stage: string | undefined = 'screen'
  while (stage === 'screen')
    stage = await host(`Screen candidate ${candidateId}`, (on) => on.screenSubmission(submissionId))
  // The trunk's verdict decides the bar of the run's next commit.
  while (stage === 'trunk') {
    await startOverIfLong()
    await alarm.sleep(LOOK_ANYWAY_MS, `Wait for the trunk's verdict on candidate ${candidateId}`)
    stage = await ledger(`The trunk's verdict on candidate ${candidateId}`).readStage(submissionId)
  }
}

/**
 * The step is local, so it is recorded together with the upsert. If the server refuses that, both are lost, and the
 * step asks again whether the attributes are registered.
 */
async function showInList(runId: number, summary: string): Promise<void> {
  if (!patched('run-attributes')) return
  const attributes = await CancellationScope.nonCancellable(() => ledger(summary).readRunAttributes(runId))
  if (attributes.length > 0) upsertSearchAttributes(attributes)
}

/** One attempt at an idea. */
export async function run(runId: number, agentId: number): Promise<RunSummary> {
  const alarm = listenForSignals()
  await showInList(runId, 'Show its idea in the list')
  return withAgent(agentId, async (host, _, place) => {
    const pinned = await host('Pin its commits', (on) => on.pinCommits(runId))
    for (const commit of pinned ?? (await ledger('What its host had pinned').pinnedCommits(runId)))
      await score(place, alarm, commit)
    const summary = await ledger('Close the run').closeRun(runId)
    await showInList(runId, 'Show its verdict in the list')
    return summary
  })
}
