import { BOLD, FAMILIES } from './families.mjs'

/** @typedef {import('./families.mjs').Family} Family */
/** @typedef {{ family: string | null, status: string, kept: boolean }} LedgerRow */

/** No more than `[roles.research] max_ideas` in pawl.toml. */
export const IDEAS_PER_SWEEP = 6

/**
 * Families that nobody has tried come first. The rest are drawn in proportion to how often they led to a keep.
 * @param {LedgerRow[]} ledger the project's ideas
 * @param {import('./random.mjs').Random} random
 * @returns {Family[]}
 */
export function chooseIdeas(ledger, random) {
  const untried = FAMILIES.filter(({ name }) => !ledger.some((idea) => idea.family === name))
  const chosen = untried.slice(0, IDEAS_PER_SWEEP)
  const weights = BOLD.map((family) => {
    const { done, kept } = recordOf(family, ledger)
    // As if each had one success and one failure already, so that none is ever ruled out.
    return (kept + 1) / (done + 2)
  })
  while (chosen.length < IDEAS_PER_SWEEP) chosen.push(BOLD[draw(weights, random)])
  return chosen
}

/**
 * Opening moves win small gains that conflict and come back as ideas to redo. Those must not starve the bold moves.
 * @param {Family} family
 * @returns {number} 0 is the most urgent
 */
export function priorityOf(family) {
  return family.opening ? 2 : 1
}

/**
 * @param {Family} family
 * @param {LedgerRow[]} ledger
 * @returns {{ done: number, kept: number }}
 */
export function recordOf(family, ledger) {
  const done = ledger.filter((idea) => idea.family === family.name && (idea.kept || idea.status === 'done'))
  return { done: done.length, kept: done.filter((idea) => idea.kept).length }
}

/**
 * @param {number[]} weights
 * @param {import('./random.mjs').Random} random
 * @returns {number} an index
 */
function draw(weights, random) {
  let left = random() * weights.reduce((sum, weight) => sum + weight)
  let index = 0
  while (index < weights.length - 1 && left >= weights[index]) left -= weights[index++]
  return index
}
