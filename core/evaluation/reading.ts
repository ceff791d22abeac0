import type { Metrics } from './output-scanner.ts'
import type { Units } from './units.ts'

export interface ValidReading {
  readonly kind: 'valid'
  readonly metrics: Metrics
  readonly units: Units
}

/** What one evaluation gave. */
export type Reading = ValidReading | { readonly kind: 'crash'; readonly error: string }

export interface Evaluation {
  readonly reading: Reading
  /** Of the evaluate command alone. */
  readonly seconds: number
  readonly usd: number
  readonly seed: number
}
