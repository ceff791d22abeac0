import type { Metrics } from '../core/evaluation/output-scanner.ts'
import type { Evaluation, Reading } from '../core/evaluation/reading.ts'
import { type Db, inTransaction, json } from './database.ts'
import type { Project } from './tables.ts'

export interface MeasurementLabel {
  readonly candidate_id: number
  readonly evaluator_id: number
  readonly purpose: string
  readonly key: string
  readonly host: string
}

export async function recordMeasurement(db: Db, label: MeasurementLabel, evaluation: Evaluation): Promise<void> {
  const { reading, seconds, usd, seed } = evaluation
  const result = reading.kind === 'valid' ? { metrics: json(reading.metrics) } : { error: reading.error }
  await inTransaction(db, async (tx) => {
    const row = await tx
      .insertInto('measurements')
      .values({ ...label, ...result, seconds, usd, seed })
      .onConflict((conflict) => conflict.column('key').doNothing())
      .returning('id')
      .executeTakeFirst()
    if (row && reading.kind === 'valid' && Object.keys(reading.units).length > 0)
      await tx
        .insertInto('measurement_units')
        .values({ measurement_id: row.id, units: json(reading.units) })
        .execute()
  })
}

type Wanted = Pick<MeasurementLabel, 'key'> | Pick<MeasurementLabel, 'candidate_id' | 'evaluator_id' | 'purpose'>

/** The latest that fits, with its units. Only the daemon may call this. */
export async function findReading(db: Db, wanted: Wanted): Promise<Reading | undefined> {
  const row = await db
    .selectFrom('measurements')
    .leftJoin('measurement_units', 'measurement_id', 'id')
    .select(['metrics', 'error', 'units'])
    .where((eb) => eb.and(wanted))
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst()
  if (!row) return undefined
  return row.metrics
    ? { kind: 'valid', metrics: row.metrics, units: row.units ?? {} }
    : { kind: 'crash', error: row.error ?? '' }
}

/** The candidates' scores under one evaluator. One that crashed or was not measured is left out. */
export async function scoresOf(
  db: Db,
  evaluatorId: number,
  candidateIds: readonly number[],
): Promise<Map<number, Metrics>> {
  const rows = await db
    .selectFrom('measurements')
    .distinctOn('candidate_id')
    .select(['candidate_id', 'metrics'])
    .where('evaluator_id', '=', evaluatorId)
    .where('purpose', '=', 'score')
    .where((eb) => eb('candidate_id', '=', eb.fn.any(eb.val([...candidateIds]))))
    .orderBy('candidate_id')
    .orderBy('id', 'desc')
    .execute()
  return new Map(rows.flatMap(({ candidate_id, metrics }) => (metrics ? [[candidate_id, metrics]] : [])))
}

export async function scoreOf(db: Db, evaluatorId: number, candidateId: number): Promise<Metrics | null> {
  return (await scoresOf(db, evaluatorId, [candidateId])).get(candidateId) ?? null
}

/** The keeps that the project's evaluator has yet to measure, newest first. */
export async function unscoredKeeps(db: Db, project: Pick<Project, 'id' | 'evaluator_id'>): Promise<number[]> {
  const rows = await db
    .selectFrom('candidates')
    .select('id')
    .where('project_id', '=', project.id)
    .where('verdict', '=', 'keep')
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('measurements')
            .whereRef('candidate_id', '=', 'candidates.id')
            .where('evaluator_id', '=', project.evaluator_id)
            .where('purpose', '=', 'score'),
        ),
      ),
    )
    .orderBy('judged_at', 'desc')
    .execute()
  return rows.map(({ id }) => id)
}
