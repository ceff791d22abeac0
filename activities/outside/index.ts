import type { Context } from '../context.ts'

/** These reach beyond Pawl, on the host where the project was registered. */
export function createOutsideActivities(_ctx: Context) {
  return {}
}
