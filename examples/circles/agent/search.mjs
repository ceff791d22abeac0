import { sumOfRadii } from '../judge/check.mjs'

/** @typedef {import('../judge/check.mjs').Circle} Circle */

/**
 * Hill climbing: each try applies the family's move to the best packing so far. The budget is a number of tries,
 * so a seed gives the same result on a slow machine as on a fast one.
 * @param {Circle[]} start
 * @param {import('./families.mjs').Family} family
 * @param {import('./random.mjs').Random} random
 * @returns {Circle[]} the best try, which may be worse than the start
 */
export function search(start, family, random) {
  let best = family.move(start, random)
  for (let done = 1; done < family.tries; done++) {
    const next = family.move(sumOfRadii(best) > sumOfRadii(start) ? best : start, random)
    if (sumOfRadii(next) > sumOfRadii(best)) best = next
  }
  return best
}
