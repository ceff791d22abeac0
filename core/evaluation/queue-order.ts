export type Urgency = 'confirmation' | 'screen' | 'trial'

export interface Waiting {
  readonly urgency: Urgency
  /** How many that came later have gone first. */
  readonly overtaken: number
}

const ORDER: readonly Urgency[] = ['confirmation', 'screen', 'trial']
const MOST_OVERTAKEN = 6

/** The index of the evaluation that goes next, in a line that is oldest first. */
export function nextInLine(line: readonly Waiting[]): number {
  const starved = line.findIndex(({ overtaken }) => overtaken >= MOST_OVERTAKEN)
  if (starved >= 0) return starved
  return ORDER.map((urgency) => line.findIndex((each) => each.urgency === urgency)).find((at) => at >= 0) ?? -1
}
