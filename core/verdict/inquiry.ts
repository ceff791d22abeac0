import type { Reading } from '../evaluation/reading.ts'

export type Side = 'candidate' | 'bar'

/** A measurement that the rule needs. Asking the same question again gives the same answer. */
export interface Question {
  readonly purpose: 'score'
  readonly side: Side
}

/**
 * A rule that asks for measurements as it goes. It stays pure: the daemon answers from the ledger or by evaluating,
 * so after a restart the rule is simply run again.
 */
export type Inquiry<T> = Generator<Question, T, Reading>

/** The side's stored score. One that has none is measured first. */
export function* score(side: Side): Inquiry<Reading> {
  return yield { purpose: 'score', side }
}
