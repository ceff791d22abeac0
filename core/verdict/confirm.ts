import { chanceOf, firstLook, hopelessBelow, levelPerLook } from './boundary.ts'
import type { Inquiry, Suite } from './inquiry.ts'
import type { Noise } from './noise.ts'
import { gainsOf, measurePairs, standardError, type ValidPair } from './pairs.ts'
import { falseKeepRate, type Rules } from './rules.ts'
import { mean } from './sample.ts'
import type { Judgement } from './verdict.ts'

/** The t-test is exact for normal noise only, so part of the rate is held back for other kinds. */
const HEADROOM = 0.75

type Outcome = 'proven' | 'hopeless' | 'undecided'

export interface Confirmation {
  readonly outcome: Outcome
  readonly pairs: readonly ValidPair[]
}

/** One pair has no spread of its own, so it borrows the metric's. */
function tStatistic(rules: Rules, noise: Noise, pairs: readonly ValidPair[]): { t: number; degrees: number } {
  const gain = mean(gainsOf(pairs, rules.primary))
  const [error, degrees] =
    pairs.length > 1
      ? [standardError(pairs, rules.primary, noise), pairs.length - 1]
      : [Math.SQRT2 * noise.sigma, Math.min(noise.degrees ?? 2, 2)]
  return { t: gain === 0 ? 0 : gain / error, degrees }
}

function look(rules: Rules, noise: Noise, pairs: readonly ValidPair[]): Outcome | undefined {
  const { primary, maxPairs } = rules
  const gains = gainsOf(pairs, primary)
  if (pairs.length < firstLook(maxPairs))
    return pairs.length > 1 && gains.every((gain) => gain < 0) ? 'hopeless' : undefined
  if (gains.every((gain) => gain === 0)) return 'hopeless'
  const { t, degrees } = tStatistic(rules, noise, pairs)
  if (chanceOf(t, degrees) <= levelPerLook(HEADROOM * falseKeepRate(rules), maxPairs)) return 'proven'
  if (pairs.length >= maxPairs) return 'undecided'
  return t < hopelessBelow(pairs.length, maxPairs) ? 'hopeless' : undefined
}

/** A sequential paired t-test of the primary, on fresh pairs alone. A crash ends it with a judgement. */
export function* confirm(rules: Rules, suite: Suite, noise: Noise): Inquiry<Confirmation | Judgement> {
  let outcome: Outcome | undefined
  const pairs = yield* measurePairs({ suite, alone: false }, (soFar) => {
    outcome = look(rules, noise, soFar)
    return outcome !== undefined
  })
  return 'verdict' in pairs ? pairs : { outcome: outcome ?? 'undecided', pairs }
}
