import type { ValidReading } from '../evaluation/reading.ts'
import { checkGain, checkMargin, checkUnits, citing, crashed, type Objection, withoutBar } from './checks.ts'
import { screenFloor } from './guardrails.ts'
import { type Inquiry, recheck, score } from './inquiry.ts'
import { type Noise, noiseOf } from './noise.ts'
import { BAR_AGAIN } from './rounds.ts'
import { gainOver, type Rules, valueIn } from './rules.ts'

/** In standard deviations of one measurement. */
const CLEARLY_WORSE = 0.7

/** The bar's stored score may be a lucky one, so it drops nothing unless a fresh one agrees. */
function* screenNoisy({ primary }: Rules, { sigma }: Noise, value: number, stored: number): Inquiry<Objection> {
  const clearlyBeatenBy = (bar: number): boolean => gainOver(primary, bar, value) > CLEARLY_WORSE * sigma
  if (!clearlyBeatenBy(stored)) return undefined
  const fresh = yield* recheck('bar', BAR_AGAIN)
  if (fresh.kind === 'crash') return undefined
  const bar = valueIn(fresh.metrics, primary)
  return clearlyBeatenBy(bar) ? citing('With the bar measured again', checkGain(primary, value, bar)) : undefined
}

function* screenPrimary(rules: Rules, candidate: ValidReading, bar: ValidReading): Inquiry<Objection> {
  const { primary } = rules
  const noise = noiseOf(primary, rules.noise.main)
  const values = [valueIn(candidate.metrics, primary), valueIn(bar.metrics, primary)] as const
  if (noise && rules.maxPairs > 0) return yield* screenNoisy(rules, noise, ...values)
  return checkGain(primary, ...values) ?? checkUnits(rules, candidate, bar)
}

/** The cheap part, done where the run is. Nothing is returned for a promising candidate. */
export function* screen(rules: Rules, breach: string | undefined): Inquiry<Objection> {
  const { primary, guardrails } = rules
  if (breach) return { verdict: 'discard', cause: 'protected', reason: breach }
  const candidate = yield* score('candidate')
  if (candidate.kind === 'crash') return crashed(candidate.error)
  for (const metric of [primary, ...guardrails]) {
    const objection = yield* screenFloor(rules, metric, candidate)
    if (objection) return objection
  }
  const bar = yield* score('bar')
  if (bar.kind === 'crash') return withoutBar(bar.error)
  return (
    (yield* screenPrimary(rules, candidate, bar)) ??
    guardrails
      .filter((each) => !noiseOf(each, rules.noise.main))
      .map((each) => checkMargin(each, valueIn(candidate.metrics, each), valueIn(bar.metrics, each)))
      .find(Boolean)
  )
}
