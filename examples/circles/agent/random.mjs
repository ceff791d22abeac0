import { createHash } from 'node:crypto'

/** @typedef {() => number} Random uniform in [0, 1) */

/**
 * @param {string} seed
 * @returns {Random}
 */
export function seededRandom(seed) {
  let draws = 0
  return () => createHash('sha256').update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32
}
