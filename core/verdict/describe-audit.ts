import { change, figure, oneLine, plural } from '../text.ts'
import type { Suite } from './inquiry.ts'

/** One primary on one suite. After a crash the figures are null and `error` is set. */
export interface AuditResult {
  readonly suite: Suite
  readonly metric: string
  readonly pairs: number
  readonly baseline: number | null
  readonly head: number | null
  /** Positive when the head is better, whichever way the metric runs. */
  readonly gain: number | null
  /** The two-sided interval of the gain at `confidence`. */
  readonly low: number | null
  readonly high: number | null
  readonly error: string | null
}

export function describeAudit({ suite, metric, pairs, baseline, head, gain, low, high, error }: AuditResult): string {
  const subject = suite === 'holdout' ? `${metric} on the holdout` : metric
  if (baseline === null || head === null || gain === null || low === null || high === null)
    return `${subject} could not be audited. ${oneLine(error ?? '')}`
  const share = (amount: number): string => change(baseline, baseline + amount)
  const moved = `${subject} went from ${figure(baseline)} to ${figure(head)}, a gain of ${share(gain)}`
  if (pairs === 1) return `${moved} (exact).`
  const doubt = low <= 0 && high >= 0 ? ', which may be no change' : ''
  return `${moved} (${share(low)} to ${share(high)} over ${plural(pairs, 'pair')})${doubt}.`
}
