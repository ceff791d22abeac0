import type { Context } from '../context.ts'
import { durable } from '../durable.ts'
import { sendNotification } from './notify.ts'
import { readSpend } from './spend.ts'

/** These reach beyond Pawl, on the host where the project was registered. */
export function createOutsideActivities(ctx: Context) {
  return {
    readSpend: durable((projectId: number) => readSpend(ctx, projectId)),
    sendNotification: durable((projectId: number) => sendNotification(ctx, projectId)),
  }
}
