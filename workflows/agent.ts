import { CancellationScope } from '@temporalio/workflow'
import type { Ending } from '../core/ending.ts'
import type { Placement } from '../core/placement.ts'
import { ledger } from './activities.ts'
import { type ChosenHost, chosenHost } from './hosts.ts'

type Sequel<T> = (host: ChosenHost, ending: Ending, place: Placement) => Promise<T>

/**
 * The agent lifecycle that every role shares, followed by `then`. A cancel kills the agent, and nothing else:
 * what it has made is paid for, and is still dealt with.
 */
export function withAgent<T>(workerId: number, then: Sequel<T>): Promise<T> {
  const cancelled = CancellationScope.current().cancelRequested.catch(() => 'cancelled' as const)
  return CancellationScope.nonCancellable(async () => {
    const claim = (): Promise<Placement> => ledger('Choose a host').claimHost(workerId)
    const place = await claim()
    const host = chosenHost(claim, place)
    const ending = host(`Agent ${workerId} works`, (on) => on.superviseAgent(workerId))
    if ((await Promise.race([ending.then(() => 'ended'), cancelled])) === 'cancelled')
      await host('Kill the agent', (on) => on.killAgent(workerId))
    return then(host, (await ending) ?? 'lost', place)
  })
}
