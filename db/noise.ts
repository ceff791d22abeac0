import type { Metric } from '../core/config/schema.ts'
import type { Metrics } from '../core/evaluation/output-scanner.ts'
import { estimateNoise, type NoiseByMetric } from '../core/verdict/noise.ts'
import { type Db, inTransaction, json } from './database.ts'
import { getEvaluator } from './projects.ts'
import type { Project } from './tables.ts'

const RECENT_MEASUREMENTS = 200

export async function noiseOf(
  db: Db,
  project: Project,
): Promise<{ main: NoiseByMetric; holdout: NoiseByMetric | null }> {
  const main = (await getEvaluator(db, project.evaluator_id)).noise
  return { main, holdout: project.holdout_id === null ? null : (await getEvaluator(db, project.holdout_id)).noise }
}

/** Three values of the baseline say little of the noise, so every tree that is measured again adds to the estimate. */
export function updateNoise(db: Db, evaluatorId: number, metrics: readonly Metric[]): Promise<void> {
  return inTransaction(db, async (tx) => {
    const evaluator = tx.selectFrom('evaluators').selectAll().where('id', '=', evaluatorId).forNoKeyUpdate()
    const { noise, definition } = await evaluator.executeTakeFirstOrThrow()
    const recent = await tx
      .selectFrom('measurements')
      .select(['candidate_id', 'metrics'])
      .where('evaluator_id', '=', evaluatorId)
      .orderBy('id', 'desc')
      .limit(RECENT_MEASUREMENTS)
      .execute()
    const repeats = new Map<number, Metrics[]>()
    for (const row of recent)
      if (row.metrics) repeats.set(row.candidate_id, [row.metrics, ...(repeats.get(row.candidate_id) ?? [])])
    const reported = metrics.filter(({ name }) => definition.metrics.some((each) => each.name === name))
    await tx
      .updateTable('evaluators')
      .set({ noise: json(estimateNoise(reported, [...repeats.values()], noise)) })
      .where('id', '=', evaluatorId)
      .execute()
  })
}
