import { hostQueue } from '../../core/temporal-names.ts'
import { getWorker } from '../../db/workers.ts'
import type { Context } from '../context.ts'

/** The first host to ask gets the agent, and keeps it. Gives that host's task queue. */
export async function claimHost({ db, host, space }: Context, workerId: number): Promise<string> {
  await db.updateTable('workers').set({ host }).where('id', '=', workerId).where('host', 'is', null).execute()
  return hostQueue(space, (await getWorker(db, workerId)).host ?? host)
}
