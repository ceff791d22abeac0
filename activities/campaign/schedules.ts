import { type Client, ScheduleAlreadyRunning, ScheduleNotFoundError } from '@temporalio/client'
import { type Tick, timetableOf } from '../../core/campaign/timetable.ts'
import { searchAttributes, sharedQueue, workflowId } from '../../core/temporal-names.ts'
import { readCampaignState } from '../../db/campaign-state.ts'
import { getProject, isLive } from '../../db/projects.ts'
import type { Project } from '../../db/tables.ts'
import type { Context } from '../context.ts'

async function putSchedule(
  { space }: Context,
  client: Client,
  project: Project,
  scheduleId: string,
  tick: Tick,
): Promise<void> {
  const typedSearchAttributes = searchAttributes({ project: project.name, role: tick.role })
  const spec = { intervals: [{ every: tick.every * 1000, offset: tick.offset * 1000 }] }
  const state = { paused: tick.paused }
  const action = {
    type: 'startWorkflow' as const,
    workflowType: 'tick',
    workflowId: scheduleId,
    taskQueue: sharedQueue(space),
    args: [workflowId(space, project.name, 'campaign')],
    staticSummary: `Time for the ${tick.kind} trigger of ${tick.role}`,
    typedSearchAttributes,
  }
  try {
    // Ticks missed while the server was down are not made up for: the campaign sees by itself what is overdue.
    await client.schedule.create({
      scheduleId,
      spec,
      action,
      state,
      typedSearchAttributes,
      policies: { catchupWindow: '10s' },
    })
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error
    await client.schedule.getHandle(scheduleId).update((schedule) => ({ ...schedule, spec, action, state }))
  }
}

/** Makes the project's Temporal Schedules what its config, status and last sweeps call for. */
export async function syncSchedules(ctx: Context, client: Client, projectId: number): Promise<void> {
  const { db, space } = ctx
  const project = await getProject(db, projectId)
  const ticks = isLive(project) ? timetableOf(await readCampaignState(db, project)) : []
  const wanted = new Map(ticks.map((tick) => [workflowId(space, project.name, `${tick.role}-${tick.kind}`), tick]))
  for (const [schedule_id, tick] of wanted) {
    await db
      .insertInto('schedules')
      .values({ schedule_id, project_id: projectId })
      .onConflict((conflict) => conflict.doNothing())
      .execute()
    await putSchedule(ctx, client, project, schedule_id, tick)
  }
  for (const { schedule_id } of await db
    .selectFrom('schedules')
    .selectAll()
    .where('project_id', '=', projectId)
    .execute()) {
    if (wanted.has(schedule_id)) continue
    await client.schedule
      .getHandle(schedule_id)
      .delete()
      .catch((error) => (error instanceof ScheduleNotFoundError ? undefined : Promise.reject(error)))
    await db.deleteFrom('schedules').where('schedule_id', '=', schedule_id).execute()
  }
}
