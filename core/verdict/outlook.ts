import { falseKeepRate, type Rules } from './rules.ts'

export interface Outlook {
  /** In the metric's units. A true gain of this size is kept about four times in five. */
  readonly smallestGain: number
  /** What confirming such a gain takes on average. */
  readonly evaluations: number
}

/** Nothing when no pairs are measured: the primary is exact, or `max_pairs` is 0. */
export function outlook(rules: Rules): Outlook | undefined {
  const { primary, maxPairs, noise } = rules
  const sigma = primary.noise === 'exact' ? undefined : noise.main[primary.name]?.sigma
  if (sigma === undefined || maxPairs === 0) return undefined
  const evidence = Math.log(1 / falseKeepRate(rules)) + 2
  const sigmas = Math.sqrt(2 * Math.expm1((2 * evidence) / Math.max(maxPairs - 1, 2)))
  return { smallestGain: sigma * sigmas, evaluations: Math.max(2, Math.round(1.2 * maxPairs)) }
}
