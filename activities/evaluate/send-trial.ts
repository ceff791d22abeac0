import { setTimeout as delay } from 'node:timers/promises'
import { pawlRef } from '../../core/refs.ts'
import type { Project, Worker } from '../../db/tables.ts'
import type { Context } from '../context.ts'
import { publish } from '../hosts/exchange.ts'
import { extendDeadline, isRunning } from '../processes/job.ts'

const CREDIT_EVERY_MS = 1000

export function trialRef(project: Project, trialId: number): string {
  return pawlRef(project.name, 'trials', trialId)
}

/** Each credit takes an answer from the ledger, so an agent on a host that is cut off still ends by its deadline. */
async function creditTheWait({ db }: Context, trialId: number, folder: string): Promise<void> {
  const trial = db.selectFrom('trials').select('id').where('id', '=', trialId)
  const waiting = trial.where('host', 'is', null).where('finished_at', 'is', null)
  while (isRunning(folder) && (await waiting.executeTakeFirst())) {
    extendDeadline(folder, CREDIT_EVERY_MS)
    await delay(CREDIT_EVERY_MS)
  }
}

/** Pushes a trial's files, for another host to score. */
export async function sendTrial(
  ctx: Context,
  project: Project,
  { id, commit, agent }: { id: number; commit: string; agent: Worker | undefined },
): Promise<'elsewhere'> {
  await publish(ctx.home, project.survey, { [trialRef(project, id)]: commit })
  await ctx.db.updateTable('trials').set({ commit_sha: commit }).where('id', '=', id).execute()
  if (agent?.log_dir) creditTheWait(ctx, id, agent.log_dir).catch(() => {})
  return 'elsewhere'
}
