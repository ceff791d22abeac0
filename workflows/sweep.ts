import type { Ending } from '../core/ending.ts'
import { withAgent } from './agent.ts'

/** One agent of a sweeping role. Nothing that it does is scored. */
export function sweep(workerId: number): Promise<Ending> {
  return withAgent(workerId, async (host, ending) => {
    await host('Close the sweep', (on) => on.closeSweep(workerId))
    return ending
  })
}
