import { workflowInfo } from '@temporalio/workflow'

/**
 * A new daemon has to replay a history within one workflow task's 10 s, or start over. On a machine that evaluations
 * keep busy, 800 events have been too many.
 */
const LONGEST_HISTORY = 250

export function shouldContinueAsNew(): boolean {
  return workflowInfo().historyLength >= LONGEST_HISTORY
}
