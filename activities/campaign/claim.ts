import type { RunLaunch } from '../../core/campaign/slots.ts'
import type { SweepLaunch } from '../../core/campaign/sweeps.ts'
import type { SweepMode } from '../../core/campaign/triggers.ts'
import type { Role } from '../../core/config/roles.ts'
import { type Db, NOW } from '../../db/database.ts'
import { isOnHeadLine } from '../../db/heads.ts'
import { handIncidents } from '../../db/incidents.ts'
import { currentBar, runsOfIdea } from '../../db/runs.ts'
import type { Idea, Project, Run } from '../../db/tables.ts'
import { getWorker } from '../../db/workers.ts'

type Start = Pick<Run, 'base_candidate_id' | 'bar_id' | 'branch'>

/** The head, the candidate that the idea is pinned to, or what an earlier attempt left uncommitted. */
async function startOf(tx: Db, project: Project, idea: Idea, earlier: readonly Run[]): Promise<Start> {
  const last = earlier.findLast((run) => run.counts || run.recovered_id !== null)
  if (last?.recovered_id)
    return { base_candidate_id: last.recovered_id, bar_id: await currentBar(tx, last), branch: last.branch }
  const base = idea.base_candidate_id ?? project.head_id
  return { base_candidate_id: base, bar_id: base, branch: !(await isOnHeadLine(tx, base)) }
}

function seat(role: Role, harness: string, mode: SweepMode = 'routine') {
  // What a scout finds is weighed by a routine sweep.
  const files = mode === 'scout' && role.files === 'ideas' ? 'seeds' : role.files
  return { state: 'starting', harness, files, claimed_at: NOW } as const
}

export async function claimRun(
  tx: Db,
  project: Project,
  { role, idea: { id, track, pinned }, harness }: RunLaunch,
): Promise<void> {
  const scheduled = tx
    .updateTable('ideas')
    .set({ status: 'scheduled' })
    .where('id', '=', id)
    .where('status', '=', 'ready')
  const idea = await scheduled.returningAll().executeTakeFirst()
  if (!idea) return
  const earlier = await runsOfIdea(tx, id)
  const attempt = earlier.filter(({ counts }) => counts).length + 1
  const shared = { project_id: project.id, harness, model: role.model[harness] }
  const run = await tx
    .insertInto('runs')
    .values({
      ...shared,
      ...(await startOf(tx, project, idea, earlier)),
      idea_id: id,
      attempt,
      role: role.name,
      track,
      pinned,
    })
    .returning('id')
    .executeTakeFirstOrThrow()
  const reason = `idea ${id}, attempt ${attempt} of ${idea.max_runs}`
  await tx
    .insertInto('workers')
    .values({ ...shared, ...seat(role, harness), kind: role.name, run_id: run.id, reason })
    .execute()
}

export async function claimSweep(tx: Db, project: Project, launch: SweepLaunch): Promise<void> {
  const { role, harness } = launch
  const model = role.model[harness] ?? null
  if (launch.kind === 'requested') {
    const request = await getWorker(tx, launch.workerId)
    const claimed = { ...seat(role, harness, request.mode), model: request.model ?? model }
    await tx.updateTable('workers').set(claimed).where('id', '=', request.id).execute()
    return
  }
  const { mode, reason, triggers } = launch.batch
  const values = { project_id: project.id, kind: role.name, model, mode, reason, triggers: [...triggers] }
  const { id } = await tx
    .insertInto('workers')
    .values({ ...values, ...seat(role, harness, mode) })
    .returning('id')
    .executeTakeFirstOrThrow()
  if (mode === 'incidents' || mode === 'closing') await handIncidents(tx, project.id, id)
}
