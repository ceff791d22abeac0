import { rolesOf, type SweepRole, sweepRoles } from '../config/roles.ts'
import { SECOND } from './backoff.ts'
import type { CampaignState } from './state.ts'
import type { SweepHistory } from './triggers.ts'

/** One Temporal Schedule. It ticks when the seconds since 1970, less `offset`, divide by `every`. */
export interface Tick {
  readonly role: string
  readonly kind: 'cron' | 'scout'
  readonly every: number
  readonly offset: number
  readonly paused: boolean
}

export function ticksOf(role: SweepRole, history: SweepHistory, paused: boolean = false): Tick[] {
  const tick = (kind: Tick['kind'], every: number, since: number): Tick[] =>
    every > 0 && role.maxConcurrent > 0 && role.triggers.some((trigger) => trigger.kind === kind)
      ? [{ role: role.name, kind, every, offset: Math.floor(since / SECOND) % every, paused }]
      : []
  return [
    ...tick('cron', role.interval, history.lastRoutineAt),
    ...tick('scout', role.scout.interval, history.lastScoutAt),
  ]
}

/** The Schedules that a campaign should have. One that is stopping has none. */
export function timetableOf({
  config,
  sweeps,
  paused,
  stop,
}: Pick<CampaignState, 'config' | 'sweeps' | 'paused' | 'stop'>): Tick[] {
  return sweepRoles(rolesOf(config)).flatMap((role) => {
    const history = sweeps.get(role.name)
    return history && !stop ? ticksOf(role, history, paused) : []
  })
}
