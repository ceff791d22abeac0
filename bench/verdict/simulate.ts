import { seededRandom } from '../../core/verdict/random.ts'
import { type Conditions, Machine } from './machine.ts'
import type { Referee } from './referees.ts'

export interface Rates {
  /** The share of candidates. */
  readonly kept: number
  /** For one candidate on average, its screening included. */
  readonly evaluations: number
}

export function simulate(referee: Referee, conditions: Conditions, trials: number, seed: number): Rates {
  const random = seededRandom(seed)
  let [kept, evaluations] = [0, 0]
  for (let trial = 0; trial < trials; trial++) {
    const machine = new Machine(conditions, random)
    if (referee(machine)) kept++
    evaluations += machine.evaluations
  }
  return { kept: kept / trials, evaluations: evaluations / trials }
}
