import { hostAt } from './activities.ts'

/** `pawl init`: measures the baseline and registers the project. */
export async function register(registrationId: number, queue: string): Promise<void> {
  await hostAt(queue)('Measure the baseline and register', (on) => on.registerProject(registrationId))
}

/** `pawl eval`: scores some files, and gives no verdict. */
export async function trial(trialId: number, queue: string): Promise<void> {
  await hostAt(queue)('Score the files', (on) => on.runTrial(trialId))
}
