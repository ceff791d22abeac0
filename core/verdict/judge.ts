import { checkFloor, checkGain, checkMargin, checkUnits, compared, type Objection } from './checks.ts'
import { type Inquiry, score } from './inquiry.ts'
import { type Rules, valueIn } from './rules.ts'
import type { Judgement } from './verdict.ts'

/** The cheap part, done where the run is. Nothing is returned for a promising candidate. */
export function* screen(rules: Rules, breach: string | undefined): Inquiry<Objection> {
  const { primary, guardrails } = rules
  if (breach) return { verdict: 'discard', cause: 'protected', reason: breach }
  const candidate = yield* score('candidate')
  if (candidate.kind === 'crash') return { verdict: 'crash', cause: 'crash', reason: candidate.error }
  const floor = [primary, ...guardrails].map((each) => checkFloor(each, valueIn(candidate.metrics, each))).find(Boolean)
  if (floor) return floor
  const bar = yield* score('bar')
  if (bar.kind === 'crash')
    return { verdict: 'interesting', cause: 'no_bar', reason: `The bar has no score to beat. ${bar.error}` }
  return (
    checkGain(primary, valueIn(candidate.metrics, primary), valueIn(bar.metrics, primary)) ??
    checkUnits(rules, candidate, bar) ??
    guardrails
      .map((each) => checkMargin(each, valueIn(candidate.metrics, each), valueIn(bar.metrics, each)))
      .find(Boolean)
  )
}

/** The whole rule, done once on the trunk. */
export function* judge(rules: Rules, breach: string | undefined): Inquiry<Judgement> {
  const objection = yield* screen(rules, breach)
  if (objection) return objection
  const [candidate, bar] = [yield* score('candidate'), yield* score('bar')]
  if (candidate.kind === 'crash' || bar.kind === 'crash') throw new Error('A score changed while it was judged')
  const { primary } = rules
  const reason = `${compared(primary, valueIn(candidate.metrics, primary), valueIn(bar.metrics, primary))}.`
  return { verdict: 'keep', cause: 'better', reason }
}
