import type { SweepRole } from '../config/roles.ts'
import { SECOND } from './backoff.ts'
import type { SweepHistory } from './triggers.ts'

/** One Temporal Schedule. It ticks when the seconds since 1970, less `offset`, divide by `every`. */
export interface Tick {
  readonly role: string
  readonly kind: 'cron' | 'scout'
  readonly every: number
  readonly offset: number
}

export function ticksOf(role: SweepRole, history: Pick<SweepHistory, 'lastRoutineAt' | 'lastScoutAt'>): Tick[] {
  const tick = (kind: Tick['kind'], every: number, since: number): Tick[] =>
    every > 0 && role.maxConcurrent > 0 && role.triggers.some((trigger) => trigger.kind === kind)
      ? [{ role: role.name, kind, every, offset: Math.floor(since / SECOND) % every }]
      : []
  return [
    ...tick('cron', role.interval, history.lastRoutineAt),
    ...tick('scout', role.scout.interval, history.lastScoutAt),
  ]
}
