import { CancellationScope } from '@temporalio/workflow'
import type { Ending } from '../core/ending.ts'
import { type Host, hostAt, ledger } from './activities.ts'

/**
 * The agent lifecycle that every role shares, followed by `then`. A cancel kills the agent, and nothing else:
 * what it has made is paid for, and is still dealt with.
 */
export function withAgent<T>(workerId: number, then: (host: Host, ending: Ending) => Promise<T>): Promise<T> {
  const cancelled = CancellationScope.current().cancelRequested.catch(() => 'cancelled' as const)
  return CancellationScope.nonCancellable(async () => {
    const host = hostAt(await ledger('Choose a host').claimHost(workerId))
    const ending = host(`Agent ${workerId} works`, (on) => on.superviseAgent(workerId))
    if ((await Promise.race([ending.then(() => 'ended'), cancelled])) === 'cancelled')
      await host('Kill the agent', (on) => on.killAgent(workerId))
    return then(host, await ending)
  })
}
