import { getExternalWorkflowHandle } from '@temporalio/workflow'
import { lookAgain } from './wake.ts'

/** What a Schedule starts. Whether a sweep is really due, the campaign reads from the ledger. */
export async function tick(campaignWorkflowId: string): Promise<void> {
  // A campaign that has just stopped needs no waking.
  await Promise.allSettled([getExternalWorkflowHandle(campaignWorkflowId).signal(lookAgain)])
}
