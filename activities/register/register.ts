import { messageOf } from '../../core/errors.ts'
import type { Evaluation } from '../../core/evaluation/reading.ts'
import { pawlRef } from '../../core/refs.ts'
import type { RegistrationOutcome, RegistrationRequest } from '../../core/registration.ts'
import { addCandidate, findCandidateByTree, recordJudgement } from '../../db/candidates.ts'
import { type Db, inTransaction, json, NOW } from '../../db/database.ts'
import { restartLine } from '../../db/heads.ts'
import { recordMeasurement, scoreOf } from '../../db/measurements.ts'
import { withProjectLocked } from '../../db/projects.ts'
import type { Context } from '../context.ts'
import { digest } from '../digest.ts'
import { evaluate, isTryLater, seedFor } from '../evaluate/evaluate.ts'
import { ticketFor } from '../evaluate/rig.ts'
import { commitTree, updateRefs } from '../git/commits.ts'
import { repairHeadRef } from '../referee/head-ref.ts'

function evaluatorKey({ evaluator }: RegistrationRequest): string {
  return digest(JSON.stringify(evaluator))
}

async function findEvaluator(db: Db, projectId: number, request: RegistrationRequest): Promise<number | undefined> {
  const found = db.selectFrom('evaluators').select('id').where('project_id', '=', projectId)
  return (await found.where('key', '=', evaluatorKey(request)).executeTakeFirst())?.id
}

async function isBaselineScored(db: Db, request: RegistrationRequest): Promise<boolean> {
  if (request.projectId === null) return false
  const evaluatorId = await findEvaluator(db, request.projectId, request)
  const baseline = await findCandidateByTree(db, request.projectId, request.baseline.tree)
  return !!evaluatorId && !!baseline && (await scoreOf(db, evaluatorId, baseline.id)) !== null
}

/** Two `init`s at once end as one project. */
async function projectIdFor(
  tx: Db,
  request: RegistrationRequest,
  values: ReturnType<typeof projectValues>,
): Promise<number> {
  if (request.projectId !== null) return request.projectId
  await tx
    .insertInto('projects')
    .values(values)
    .onConflict((conflict) => conflict.doNothing())
    .execute()
  const same = tx.selectFrom('projects').select('id').where('name', '=', values.name).where('path', '=', values.path)
  return (await same.executeTakeFirstOrThrow(() => new Error(`The name "${values.name}" has just been taken.`))).id
}

function projectValues({ config, survey, repo }: RegistrationRequest, host: string) {
  return { name: config.name, path: survey.repository.root, repo, host, config: json(config), survey: json(survey) }
}

async function store(
  ctx: Context,
  tx: Db,
  id: number,
  request: RegistrationRequest,
  result?: Evaluation,
): Promise<RegistrationOutcome> {
  const values = projectValues(request, ctx.host)
  const projectId = await projectIdFor(tx, request, values)
  return withProjectLocked(tx, projectId, async (_, before) => {
    const key = evaluatorKey(request)
    const evaluator = tx
      .insertInto('evaluators')
      .values({ project_id: projectId, key, definition: json(request.evaluator) })
    const evaluator_id =
      (await findEvaluator(tx, projectId, request)) ?? (await evaluator.returning('id').executeTakeFirstOrThrow()).id
    const baseline = await addCandidate(tx, request.baseline, {
      project_id: projectId,
      run_id: null,
      parent_id: null,
      origin: 'baseline',
    })
    const label = { candidate_id: baseline.id, evaluator_id, purpose: 'score', key: `init/${id}`, host: ctx.host }
    if (result) await recordMeasurement(tx, label, result)
    await tx
      .updateTable('projects')
      .set({ ...values, evaluator_id })
      .where('id', '=', projectId)
      .execute()
    if (request.restart) {
      const contest = { candidate_id: baseline.id, bar_id: null, track: null, evaluator_id }
      await recordJudgement(tx, contest, { verdict: 'keep', cause: 'baseline', reason: 'The baseline.' })
      await restartLine(tx, projectId, baseline.id)
    }
    // A trigger's first `:since` is this time, which must not come before the baseline's verdict.
    if (request.projectId === null)
      await tx.updateTable('projects').set({ created_at: NOW }).where('id', '=', projectId).execute()
    const { repository } = request.survey
    const files = await commitTree(repository, request.evaluator.files, [], "The evaluator's files")
    await updateRefs(repository, {
      [pawlRef(values.name, 'baselines', baseline.id)]: baseline.commit_sha,
      [pawlRef(values.name, 'evaluators', evaluator_id)]: files.sha,
    })
    await repairHeadRef(tx, projectId)
    return {
      kind: 'registered',
      projectId,
      newEvaluator: request.projectId !== null && before.evaluator_id !== evaluator_id,
    }
  })
}

/** Measures the baseline, then stores the project in one transaction. The outcome goes into the request's row. */
export async function registerProject(ctx: Context, id: number): Promise<void> {
  const { db } = ctx
  const { request, outcome } = await db
    .selectFrom('registrations')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirstOrThrow()
  if (outcome) return
  const report = async (to: Db, result: RegistrationOutcome): Promise<void> => {
    await to
      .updateTable('registrations')
      .set({ outcome: json(result) })
      .where('id', '=', id)
      .execute()
  }
  const conclude = (result?: Evaluation): Promise<void> =>
    result?.reading.kind === 'crash'
      ? report(db, { kind: 'failed', error: result.reading.error })
      : inTransaction(db, async (tx) => report(tx, await store(ctx, tx, id, request, result)))
  try {
    if (await isBaselineScored(db, request)) return await conclude()
    const order = { key: `init/${id}`, commit: request.baseline.sha, seed: seedFor(ctx, `init/${id}`), withUnits: true }
    await ctx.queue.run(ticketFor(request, 'confirmation'), () => evaluate(ctx, request, order, conclude))
  } catch (error) {
    // A person is waiting, so a fault is reported at once and not retried.
    if (isTryLater(error)) throw error
    await report(db, { kind: 'failed', error: messageOf(error) })
  }
}
