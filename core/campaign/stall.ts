import { HOUR } from './backoff.ts'

/** One look at an agent's processes. */
export interface Sample {
  readonly at: number
  readonly cpuSeconds: number
  /** Since when every look has found them busy. */
  readonly busySince: number
}

/** Of one core. A harness that only waits for its model stays well under this. */
const BUSY_SHARE = 0.05

export function nextSample(
  last: Sample | undefined,
  at: number,
  cpuSeconds: number,
  busyShare: number = BUSY_SHARE,
): Sample {
  // The sum falls when a busy process ends, which is no sign of rest.
  const busy = last && Math.abs(cpuSeconds - last.cpuSeconds) * 1000 >= (at - last.at) * busyShare
  return { at, cpuSeconds, busySince: busy ? last.busySince : at }
}

/** `lastWord` is when the agent last committed or commented. */
export function hasStalled({ at, busySince }: Sample, lastWord: number): boolean {
  return at - Math.max(busySince, lastWord) >= HOUR
}
