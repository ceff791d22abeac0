import { commitTree } from '../../adapters/git/commits.ts'
import { mergeChange } from '../../adapters/git/merge.ts'
import type { Reading } from '../../core/evaluation/reading.ts'
import { describeObstacle, describeRedo, type Loss, type Obstacle } from '../../core/stack.ts'
import { commitOf, reviseKeep } from '../../db/candidates.ts'
import type { Db } from '../../db/database.ts'
import { type LineEntry, rewriteLine } from '../../db/heads.ts'
import { withProjectLocked } from '../../db/projects.ts'
import { lastSubmission, markNotKept } from '../../db/submissions.ts'
import type { Project } from '../../db/tables.ts'
import type { Context } from '../context.ts'
import { scoreCandidate } from '../evaluate/measure.ts'
import { publishAhead, repairHeadRef } from '../hosts/exchange.ts'
import { addOwnCommit, addRedo } from '../judge/merge.ts'
import { type Change, changesOf } from './changes.ts'

// Applies the trunk's keeps again, on another start. The new trees become candidates, and the head moves only in `storeLine`.

export interface Replay {
  /** The last of these is what the changes are applied to. */
  readonly start: readonly LineEntry[]
  readonly changes: readonly Change[]
  /** Whether a keep's side takes a conflict. It may against a keep that has left, and never against the user's work. */
  readonly takesConflicts: boolean
}

export interface Rebuilt {
  /** The whole line, with each keep at its new position. */
  readonly line: readonly LineEntry[]
  readonly leftOut: readonly (Change & { readonly obstacle: Obstacle })[]
  /** The keeps whose side took a conflict. */
  readonly overlapping: readonly number[]
}

export function headOf({ line }: Rebuilt): number {
  return (line.at(-1) as LineEntry).position_id
}

export function withoutKeep(line: readonly LineEntry[], index: number): Replay {
  return { start: line.slice(0, index), changes: changesOf(line).slice(index), takesConflicts: true }
}

/** Measures a tree as a head. Its difference from the present head is no idea's effect, so that is not learnt from. */
export function scoreAsHead(ctx: Context, project: Project, id: number): Promise<Reading> {
  return scoreCandidate(ctx, { ...project, head_id: id }, id, 'confirmation')
}

async function apply(
  { db, home }: Context,
  project: Project,
  { bar, keep }: Change,
  head: LineEntry,
  takesConflicts: boolean,
): Promise<Obstacle | { readonly kind: 'applied'; readonly entry: LineEntry; readonly overlaps: boolean }> {
  const { repository } = project.survey
  const merge = await mergeChange(repository, { bar: commitOf(bar), change: commitOf(keep), head: commitOf(head) })
  const merged = merge.kind === 'merged' ? merge.commit : takesConflicts && merge.resolved
  if (!merged) return { kind: 'conflict', paths: merge.kind === 'conflict' ? merge.paths : [] }
  if (merged.tree === head.tree_sha) return { kind: 'empty' }
  // With one parent, so that a keep which is taken out leaves the history too.
  const commit = await commitTree(repository, merged.tree, [head.commit_sha], keep.summary)
  await publishAhead(home, project, [commit.sha])
  const provenance = { run_id: null, parent_id: head.position_id, origin: 'rebuilt' } as const
  const { id, commit_sha, tree_sha } = await withProjectLocked(db, project.id, (tx) =>
    addOwnCommit(tx, project, commit, provenance),
  )
  return {
    kind: 'applied',
    entry: { ...keep, position_id: id, commit_sha, tree_sha },
    overlaps: merge.kind !== 'merged',
  }
}

export async function replay(
  ctx: Context,
  project: Project,
  { start, changes, takesConflicts }: Replay,
  crashes: (positionId: number) => Promise<boolean> = async () => false,
): Promise<Rebuilt> {
  const line = [...start]
  const leftOut: Rebuilt['leftOut'][number][] = []
  const overlapping: number[] = []
  for (const change of changes) {
    const result = await apply(ctx, project, change, line.at(-1) as LineEntry, takesConflicts)
    if (result.kind !== 'applied') leftOut.push({ ...change, obstacle: result })
    else if (await crashes(result.entry.position_id)) leftOut.push({ ...change, obstacle: { kind: 'crash' } })
    else {
      line.push(result.entry)
      if (result.overlaps) overlapping.push(change.keep.id)
    }
  }
  return { line, leftOut, overlapping }
}

/** Also measures the new head. Only if that crashes is each keep measured, to find those that no longer work. */
export async function replayAndMeasure(ctx: Context, project: Project, plan: Replay): Promise<Rebuilt> {
  const crashes = async (id: number): Promise<boolean> => (await scoreAsHead(ctx, project, id)).kind === 'crash'
  const whole = await replay(ctx, project, plan)
  const areKeepsAtFault =
    (await crashes(headOf(whole))) && !(await crashes((plan.start.at(-1) as LineEntry).position_id))
  return areKeepsAtFault ? replay(ctx, project, plan, crashes) : whole
}

async function recordLoss(
  tx: Db,
  project: Project,
  { bar, keep, obstacle }: Rebuilt['leftOut'][number],
): Promise<Loss> {
  const { run_id = keep.run_id, track = null, candidate_id = keep.id } = (await lastSubmission(tx, keep.id)) ?? {}
  const why = describeObstacle(obstacle)
  const lost = { candidateId: candidate_id, diff: [bar.commit_sha, keep.commit_sha], obstacle: why } as const
  const idea_id = obstacle.kind === 'empty' ? null : await addRedo(tx, { run_id, track }, lost)
  const contest = { candidate_id: keep.id, bar_id: null, track, evaluator_id: project.evaluator_id }
  const reason = `It was a keep, but ${why}.${describeRedo({ idea_id })}`
  await reviseKeep(tx, contest, { verdict: 'interesting', cause: 'moved', reason })
  await markNotKept(tx, keep.id)
  return { candidate_id: keep.id, obstacle, idea_id }
}

/** Makes the rebuilt line the trunk. The caller holds the project's lock, and has checked the head. */
export async function storeLine(ctx: Context, tx: Db, project: Project, rebuilt: Rebuilt): Promise<Loss[]> {
  await rewriteLine(tx, project.id, rebuilt.line)
  const lost: Loss[] = []
  for (const each of rebuilt.leftOut) lost.push(await recordLoss(tx, project, each))
  await repairHeadRef({ ...ctx, db: tx }, project.id)
  return lost
}
