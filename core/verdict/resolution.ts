/** A grid much finer than the closest two values is too fine to matter. */
const MOST_STEPS_IN_A_GAP = 8
/** Loose enough for a fraction such as k/37 printed with four decimals. */
const TOLERANCE = 0.02

/** The distances between neighbouring values. */
export function gapsIn(values: readonly number[]): number[] {
  const sorted = values.toSorted((a, b) => a - b)
  return sorted.slice(1).map((value, index) => value - (sorted[index] ?? value))
}

/** The largest step of which every gap is a multiple, as with a timer's tick or a count. Zero if there is none. */
export function commonStep(gaps: readonly number[]): number {
  const open = gaps.filter((gap) => gap > 0)
  if (open.length === 0) return 0
  const smallest = Math.min(...open)
  for (let parts = 1; parts <= MOST_STEPS_IN_A_GAP; parts++) {
    const step = smallest / parts
    if (open.every((gap) => Math.abs(gap / step - Math.round(gap / step)) <= TOLERANCE)) return step
  }
  return 0
}
