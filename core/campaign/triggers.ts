import type { Trigger, TriggerKind } from '../config/role-schema.ts'
import type { SweepRole } from '../config/roles.ts'
import { duration, plural } from '../text.ts'
import { backoff, HOUR, SECOND } from './backoff.ts'

export type SweepMode = 'routine' | 'incidents' | 'scout' | 'closing'

/** Times are in milliseconds. */
export interface SweepHistory {
  readonly lastRoutineAt: number
  readonly lastScoutAt: number
  readonly lastEndedAt: number
  /** Its latest routine sweeps, in a row, that added no idea. */
  readonly barrenSweeps: number
  /** Seeds filed since its last agent started. */
  readonly newSeeds: number
  /** For each `when` that returns a row now: how many agents it has started since it last returned none. */
  readonly trueQueries: ReadonlyMap<string, number>
}

export interface TriggerFacts extends SweepHistory {
  readonly now: number
  readonly working: number
  readonly requestWaits: boolean
  readonly incidents: number
  readonly runnableIdeas: number
  readonly runSlots: number
  readonly runsLeft: number
}

export interface Batch {
  readonly mode: SweepMode
  readonly triggers: readonly TriggerKind[]
  readonly reason: string
}

/** A trigger whose condition holds. It fires once `at` has come. */
interface Armed {
  readonly kind: TriggerKind
  readonly reason: string
  readonly at: number
}

/** After this many sweeps in a row without a new idea, research no longer keeps an idle campaign alive. */
export const BARREN_SWEEPS_TO_GIVE_UP = 5
const AFTER_BARREN = { first: 10 * SECOND, factor: 4, most: HOUR }
const WHILE_TRUE = { first: 30 * SECOND, factor: 2, most: HOUR }
const OWN_MODE: Partial<Record<TriggerKind, SweepMode>> = { anomaly: 'incidents', scout: 'scout' }

/** In whole seconds, as its Schedule ticks. */
function hasPassed(interval: number, since: number, now: number): boolean {
  return interval > 0 && Math.floor(now / SECOND) - Math.floor(since / SECOND) >= interval
}

function arm({ kind, when = '' }: Trigger, role: SweepRole, facts: TriggerFacts): Armed | false {
  const armed = (reason: string, wait: number = 0): Armed => ({ kind, reason, at: wait && facts.lastEndedAt + wait })
  switch (kind) {
    case 'anomaly':
      return facts.incidents > 0 && armed(`${plural(facts.incidents, 'incident')} to investigate`)
    case 'cron':
      return (
        hasPassed(role.interval, facts.lastRoutineAt, facts.now) &&
        armed(`routine sweep, every ${duration(role.interval)}`)
      )
    case 'scout':
      return (
        hasPassed(role.scout.interval, facts.lastScoutAt, facts.now) &&
        armed(`scout sweep, every ${duration(role.scout.interval)}`)
      )
    case 'seed':
      return facts.newSeeds > 0 && armed(plural(facts.newSeeds, 'new seed'))
    case 'low_water': {
      const wanted = Math.min(facts.runSlots + role.buffer, facts.runsLeft)
      const reason = `the queue is low: ${plural(facts.runnableIdeas, 'runnable idea')} of ${wanted} wanted`
      const low = facts.working === 0 && facts.runnableIdeas < wanted
      return low && armed(reason, backoff(facts.barrenSweeps, AFTER_BARREN))
    }
    case 'sql': {
      const started = facts.trueQueries.get(when)
      if (started === undefined || (started > 0 && facts.working > 0)) return false
      return armed(`this query returned a row: ${when}`, backoff(started, WHILE_TRUE))
    }
  }
}

/** What the role's next agent would be started for, and when a trigger that is holding back will fire. */
export function fireTriggers(role: SweepRole, facts: TriggerFacts): { batch?: Batch; againAt?: number } {
  if (facts.requestWaits) return {}
  const armed = role.triggers.flatMap((trigger) => arm(trigger, role, facts) || [])
  const fired = armed.filter(({ at }) => at <= facts.now)
  const [first] = fired
  if (!first) return armed.length > 0 ? { againAt: Math.min(...armed.map(({ at }) => at)) } : {}
  const mode = OWN_MODE[first.kind]
  const together = mode ? [first] : fired.filter(({ kind }) => !OWN_MODE[kind])
  const reason = together.map((each) => each.reason).join('; ')
  return { batch: { mode: mode ?? 'routine', triggers: together.map(({ kind }) => kind), reason } }
}
