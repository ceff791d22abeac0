import type { Pinned, RunSummary } from '../activities/types.ts'
import { type Host, ledger } from './activities.ts'
import { withAgent } from './agent.ts'
import { type Alarm, listenForSignals } from './wake.ts'

/** Only for a signal that was lost. */
const LOOK_ANYWAY_MS = 60_000

async function score(host: Host, alarm: Alarm, { submissionId, candidateId }: Pinned): Promise<void> {
  let stage = 'screen'
  while (stage === 'screen')
    stage = await host(`Screen candidate ${candidateId}`, (on) => on.screenSubmission(submissionId))
  // The trunk's verdict decides the bar of the run's next commit.
  while (stage === 'trunk') {
    await alarm.sleep(LOOK_ANYWAY_MS)
    stage = await ledger(`The trunk's verdict on candidate ${candidateId}`).readStage(submissionId)
  }
}

/** One attempt at an idea. */
export function run(runId: number, workerId: number): Promise<RunSummary> {
  const alarm = listenForSignals()
  return withAgent(workerId, async (host) => {
    for (const commit of await host('Pin its commits', (on) => on.pinCommits(runId))) await score(host, alarm, commit)
    return ledger('Close the run').closeRun(runId)
  })
}
