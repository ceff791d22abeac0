import { hostAt, ledger } from './activities.ts'
import { chosenHost } from './hosts.ts'

/** `pawl init`: measures the baseline and registers the project. */
export async function register(id: number, queue: string): Promise<void> {
  const labelled = chosenHost((current) => ledger('Choose a host').placeBaseline(id, current))
  while ((await hostAt(queue)('Measure the baseline and register', (on) => on.registerProject(id))) === 'elsewhere')
    await labelled('Measure the baseline', (on) => on.measureBaseline(id))
}

/** `pawl eval`: scores some files, and gives no verdict. It begins on the host that has them, whose `queue` is given. */
export async function trial(id: number, queue: string): Promise<void> {
  const ask = (current?: string) => ledger('Choose a host').placeTrial(id, current)
  const origin = chosenHost(ask, { kind: 'chosen', queue, host: '' })
  if ((await origin('Score the files', (on) => on.runTrial(id))) === 'elsewhere')
    await chosenHost(ask)('Score the files', (on) => on.runTrial(id))
}
