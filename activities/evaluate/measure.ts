import { messageOf } from '../../core/errors.ts'
import type { Urgency } from '../../core/evaluation/queue-order.ts'
import type { Reading } from '../../core/evaluation/reading.ts'
import { getCandidate } from '../../db/candidates.ts'
import { escalate } from '../../db/comments.ts'
import { findReading, recordMeasurement } from '../../db/measurements.ts'
import type { Project } from '../../db/tables.ts'
import type { Context } from '../context.ts'
import { digest } from '../digest.ts'
import { singleFlight } from '../single-flight.ts'
import { evaluate, isTryLater, seedFor } from './evaluate.ts'
import { rigOf, ticketFor } from './rig.ts'

export interface Measurement {
  readonly candidateId: number
  readonly purpose: string
  /** Tells it from the candidate's other measurements. It also decides the seed. */
  readonly occasion: string
}

async function take(
  ctx: Context,
  project: Project,
  { candidateId, purpose, occasion }: Measurement,
  key: string,
): Promise<Reading> {
  const { db } = ctx
  const { commit_sha } = await getCandidate(db, candidateId)
  const order = { key, commit: commit_sha, seed: seedFor(ctx, occasion), withUnits: true }
  const label = { candidate_id: candidateId, evaluator_id: project.evaluator_id, purpose, key, host: ctx.host }
  try {
    const { reading } = await evaluate(ctx, await rigOf(db, project), order, async (result) => {
      const body = `The evaluator said "try later" for an hour, so candidate ${candidateId} is a crash. Mend what it waits for, then run \`pawl candidate remeasure ${candidateId}\`.`
      if (result.deferredTooLong) await escalate(db, project.id, `deferred/${key}`, body)
      await recordMeasurement(db, label, result)
    })
    return reading
  } catch (error) {
    const body = `Evaluations cannot run on ${ctx.host}. They are tried again, and no candidate is blamed. ${messageOf(error)}`
    if (!isTryLater(error)) await escalate(db, project.id, `host/${digest(body.replace(/[\da-f]+/g, ''))}`, body)
    throw error
  }
}

/** Evaluates unless the ledger has this very measurement. */
export function measure(ctx: Context, project: Project, measurement: Measurement, urgency: Urgency): Promise<Reading> {
  const key = [project.evaluator_id, measurement.candidateId, measurement.occasion].join('/')
  return singleFlight(`measure/${key}`, async () => {
    const known = await findReading(ctx.db, { key })
    if (known) return known
    return ctx.queue.run(ticketFor(await rigOf(ctx.db, project), urgency), () => take(ctx, project, measurement, key))
  })
}

/** The candidate's score under the project's evaluator. */
export async function scoreCandidate(
  ctx: Context,
  project: Project,
  candidateId: number,
  urgency: Urgency,
): Promise<Reading> {
  const stored = await findReading(ctx.db, {
    candidate_id: candidateId,
    evaluator_id: project.evaluator_id,
    purpose: 'score',
  })
  return stored ?? measure(ctx, project, { candidateId, purpose: 'score', occasion: `score/${candidateId}` }, urgency)
}
