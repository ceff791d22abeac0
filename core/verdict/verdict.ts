export type Verdict = 'keep' | 'interesting' | 'discard' | 'crash'

export type Cause =
  | 'baseline'
  | 'better'
  | 'unconfirmed'
  | 'protected'
  | 'crash'
  | 'floor'
  | 'no_gain'
  | 'no_bar'
  | 'unproven'
  | 'units_differ'
  | 'margin'
  | 'holdout'
  | 'moved'
  | 'person'

export interface Judgement {
  readonly verdict: Verdict
  readonly cause: Cause
  /** One readable sentence with the figures. */
  readonly reason: string
}
