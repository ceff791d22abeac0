import tCdf from '@stdlib/stats-base-dists-t-cdf'
import tQuantile from '@stdlib/stats-base-dists-t-quantile'
import { seededRandom } from './random.ts'

const FIRST_LOOK = 3
const MOST_TRIALS = 400_000
/** Fewer trials of longer confirmations, so that calibrating never holds up the daemon for long. */
const MOST_DRAWS = 8_000_000
const SEED = 20_240_301

/** Two differences agree by chance too often to say anything, unless no more are allowed. */
export function firstLook(maxPairs: number): number {
  return Math.min(FIRST_LOOK, maxPairs)
}

/** Under this t, more pairs are unlikely to prove a gain. It rises as the pairs run out. */
export function hopelessBelow(pairs: number, maxPairs: number): number {
  return -0.3 + (3 * (pairs - 2)) / Math.max(maxPairs - 2, 10)
}

/** The chance of so large a t when nothing changed. */
export function chanceOf(t: number, degrees: number): number {
  return t > 0 && degrees > 0 ? tCdf(-t, degrees) : 1
}

/** The smallest chance that any look shows, in one confirmation of a change that does nothing. */
function luckiestLook(maxPairs: number, leastT: number, draw: () => number): number {
  let [total, squares, luckiest] = [0, 0, 1]
  for (let pairs = 1; pairs <= maxPairs; pairs++) {
    const gain = draw()
    total += gain
    squares += gain * gain
    if (pairs < FIRST_LOOK) continue
    const t = total / Math.sqrt((pairs * squares - total * total) / (pairs - 1))
    if (t > leastT) luckiest = Math.min(luckiest, chanceOf(t, pairs - 1))
    if (t < hopelessBelow(pairs, maxPairs)) break
  }
  return luckiest
}

function calibrate(rate: number, maxPairs: number): number {
  if (maxPairs <= FIRST_LOOK) return rate
  const trials = Math.min(MOST_TRIALS, Math.floor(MOST_DRAWS / maxPairs))
  const { normal } = seededRandom(SEED)
  // No look can pass with a smaller t, and the distribution is slow to compute.
  const leastT = tQuantile(1 - rate, maxPairs)
  const luck = Float64Array.from({ length: trials }, () => luckiestLook(maxPairs, leastT, normal)).sort()
  // Two standard errors short, so that the simulation's own error falls on the safe side.
  const allowed = Math.floor(rate * trials - 2 * Math.sqrt(rate * trials))
  // An even split among the looks is always safe, and serves for rates too small to simulate.
  return Math.max(rate / (maxPairs - FIRST_LOOK + 1), luck[allowed - 1] ?? 0)
}

const levels = new Map<string, number>()

/** The level for each look at which all looks together pass a change that does nothing at `rate`. */
export function levelPerLook(rate: number, maxPairs: number): number {
  const key = `${rate} ${maxPairs}`
  const level = levels.get(key) ?? calibrate(rate, maxPairs)
  levels.set(key, level)
  return level
}
