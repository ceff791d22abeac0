import { changedPaths, filesIn, findCommit, readCommit, updateRefs } from '../../adapters/git/commits.ts'
import { messageOf } from '../../core/errors.ts'
import { pawlRef } from '../../core/refs.ts'
import { describeStackChange, type StackOutcome } from '../../core/stack.ts'
import type { Commit } from '../../core/survey.ts'
import { addCandidate, commitOf, getCandidate, recordJudgement } from '../../db/candidates.ts'
import { commentOnce, escalate } from '../../db/comments.ts'
import { type Db, json } from '../../db/database.ts'
import { headLine, type LineEntry } from '../../db/heads.ts'
import { findReading } from '../../db/measurements.ts'
import { getEvaluator, updateProject, withProjectLocked } from '../../db/projects.ts'
import { addRebase, getSubmission, lastRebase, updateSubmission } from '../../db/submissions.ts'
import type { Candidate, Project, Submission } from '../../db/tables.ts'
import { tellOfNewHead } from '../briefs/closing-report.ts'
import type { Context, Here } from '../context.ts'
import { measureOne } from '../evaluate/measure.ts'
import { projectHere, projectWithCommits, publishAhead, publishTrunk, repairHeadRef } from '../hosts/exchange.ts'
import { ifUnchanged } from '../judge/decide.ts'
import { sortKeeps } from './changes.ts'
import { replayAndMeasure, storeLine } from './stack.ts'

/** Asks the trunk to put its keeps on a commit of the user's. Gives the submission's id. */
export async function requestRebase({ db, home }: Here, project: Project, commit: Commit): Promise<number> {
  const { id: project_id, name, survey } = project
  await publishAhead(home, project, [commit.sha])
  return withProjectLocked(db, project_id, async (tx) => {
    const base = await addCandidate(tx, commit, { project_id, run_id: null, parent_id: null, origin: 'baseline' })
    await updateRefs(survey.repository, { [pawlRef(name, 'baselines', base.id)]: base.commit_sha })
    return (await addRebase(tx, { project_id, candidate_id: base.id, commit_sha: commit.sha })).id
  })
}

/** Asks for a rebase if the branch in `follow` has moved. A commit that has failed is not tried again. */
export async function followBranch(ctx: Context, projectId: number): Promise<void> {
  const project = await projectHere(ctx, projectId)
  const { follow } = project.config
  if (!follow) return
  try {
    const tip = await findCommit(project.survey.repository, follow)
    if (!tip) throw new Error(`${project.path} has no such branch.`)
    const last = await lastRebase(ctx.db, projectId)
    const wasTried = tip === last?.commit_sha && last.outcome?.kind !== 'changed'
    if (tip !== project.base_commit && !wasTried)
      await requestRebase(ctx, project, await readCommit(project.survey.repository, tip))
  } catch (error) {
    // The campaign can go on from the baseline that it has.
    const body = `Pawl cannot follow ${follow}, so the keeps stay where they are. ${messageOf(error)}`
    await commentOnce(ctx.db, projectId, `follow/${follow}/${project.base_commit}`, { priority: 2, body })
  }
}

/** The evaluator's files that the user has changed in a commit, and has not given to `init`. */
async function staleEvaluatorFiles(db: Db, project: Project, from: Candidate, to: Candidate): Promise<string[]> {
  const { repository } = project.survey
  const { files } = (await getEvaluator(db, project.evaluator_id)).definition
  const lists = [await filesIn(repository, files), await changedPaths(repository, files, to.tree_sha)]
  const [stored, differing] = lists.map((paths) => new Set(paths))
  const changed = await changedPaths(repository, from.tree_sha, to.tree_sha)
  return changed.filter((path) => stored?.has(path) && differing?.has(path))
}

/** Why the commit cannot be a baseline, if so. An earlier crash is not relied on, since the user may have mended its cause. */
async function faultOf(ctx: Context, project: Project, { id, candidate_id }: Submission): Promise<string | undefined> {
  const stored = await findReading(ctx.db, { candidate_id, evaluator_id: project.evaluator_id, purpose: 'score' })
  if (stored?.kind === 'valid') return undefined
  const batch = { suite: 'main', purpose: 'score', occasion: `rebase/${id}`, urgency: 'confirmation' } as const
  const reading = await measureOne(ctx, { ...project, head_id: candidate_id }, candidate_id, batch)
  return reading.kind === 'crash' ? reading.error : undefined
}

async function carryOut(ctx: Context, project: Project, submission: Submission): Promise<void> {
  const { db } = ctx
  const base = await getCandidate(db, submission.candidate_id)
  const tip = { ...commitOf(base), sha: submission.commit_sha ?? base.commit_sha }
  const contest = { candidate_id: base.id, bar_id: null, track: null, evaluator_id: project.evaluator_id }
  const conclude = (write: (tx: Db) => Promise<StackOutcome>): Promise<void> =>
    ifUnchanged(db, { project, submission }, async (tx, { head_id }) => {
      if (head_id === project.head_id)
        await updateSubmission(tx, submission.id, { stage: 'settled', outcome: json(await write(tx)) })
    })

  const fault = await faultOf(ctx, project, submission)
  if (fault !== undefined)
    return conclude(async (tx) => {
      await recordJudgement(tx, contest, { verdict: 'crash', cause: 'crash', reason: fault })
      const error = `The evaluator fails on ${tip.sha.slice(0, 10)}, so the keeps stay where they are. ${fault}\nIf the evaluator has changed with it, check it out and run \`pawl init --rebase\`.`
      await escalate(tx, project.id, `rebase/${tip.sha}`, error)
      return { kind: 'failed', error }
    })

  const line = await headLine(db, project.id)
  const first = line[0] as LineEntry
  const { taken, untaken } = await sortKeeps(project, line, tip)
  const rebuilt = await replayAndMeasure(ctx, project, {
    // With the old baseline's time, since a plateau is counted from the trunk's last row.
    start: [{ ...base, position_id: base.id, kept_at: first.kept_at }],
    changes: untaken,
    takesConflicts: false,
  })
  const evaluator_files = await staleEvaluatorFiles(db, project, first, base)
  await conclude(async (tx) => {
    await recordJudgement(tx, contest, { verdict: 'keep', cause: 'baseline', reason: 'The baseline.' })
    await updateProject(tx, project.id, { base_commit: tip.sha })
    const lost = await storeLine(ctx, tx, project, rebuilt)
    const change = { merged: taken.map(({ keep }) => keep.id), lost, overlapping: [], evaluator_files }
    const news = describeStackChange(change)
    if (news.length > 0) await tellOfNewHead(tx, project.id, [`The baseline is now ${tip.sha.slice(0, 10)}.`, ...news])
    return { kind: 'changed', ...change }
  })
}

/** Makes the submission's commit the baseline, and applies the keeps to it that it does not have yet. */
export async function rebaseTrunk(ctx: Context, submissionId: number): Promise<void> {
  const submission = await getSubmission(ctx.db, submissionId)
  const project = await projectWithCommits(ctx, submission.project_id)
  await (submission.stage === 'settled' ? repairHeadRef(ctx, project.id) : carryOut(ctx, project, submission))
  await publishTrunk(ctx, project)
}
