import { availableParallelism } from 'node:os'
import type { Config } from '../../core/config/schema.ts'
import type { EvaluatorDefinition } from '../../core/evaluation/evaluator.ts'
import type { Urgency } from '../../core/evaluation/queue-order.ts'
import type { Survey } from '../../core/survey.ts'
import type { Db } from '../../db/database.ts'
import { getEvaluator } from '../../db/projects.ts'
import type { Project } from '../../db/tables.ts'
import type { Ticket } from './queue.ts'

/** All that it takes to evaluate a commit, also of a project that is not registered yet. */
export interface Rig {
  readonly config: Config
  readonly survey: Survey
  readonly evaluator: EvaluatorDefinition
}

export async function rigOf(db: Db, { config, survey, evaluator_id }: Project): Promise<Rig> {
  return { config, survey, evaluator: (await getEvaluator(db, evaluator_id)).definition }
}

export function ticketFor({ config, survey }: Rig, urgency: Urgency): Ticket {
  return { lane: survey.repository.root, capacity: config.max_evaluations ?? availableParallelism(), urgency }
}
