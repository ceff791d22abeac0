import { expect, test } from 'vitest'
import { killsAgents, reachedStop, runsLeft } from '../../core/campaign/stop.ts'
import { configOf, progressOf, SCORE } from './campaign-fixtures.ts'

const causeOf = (stop, progress, keys) => reachedStop(configOf({ stop, ...keys }), progressOf(progress))?.cause

test.each([
  ['target', 5, { head: { score: 4.9 } }, { head: { score: 5 } }, false],
  ['max_runs', 3, { runs: 2 }, { runs: 3 }, false],
  ['plateau', 3, { runs: 9, runsWithoutKeep: 2 }, { runsWithoutKeep: 3 }, false],
  ['max_hours', 0.5, { activeSeconds: 1799 }, { activeSeconds: 1800 }, false],
  ['max_tokens', 100, { tokens: 99 }, { tokens: 100 }, true],
  ['max_usd', 2, { usd: 1.99 }, { usd: 2 }, true],
])('%s = %d stops exactly there', (key, limit, before, at, kills) => {
  expect(causeOf({ [key]: limit }, before)).toBeUndefined()
  expect(causeOf({ [key]: limit }, at)).toBe(key)
  expect(causeOf({}, at)).toBeUndefined()
  expect(killsAgents(key)).toBe(kills)
})

test('a target follows the direction of the primary, and needs a score', () => {
  const lower = { metrics: [{ ...SCORE, direction: 'lower' }] }
  expect(causeOf({ target: 0 }, { head: { score: 1 } }, lower)).toBeUndefined()
  expect(causeOf({ target: 0 }, { head: { score: -1 } }, lower)).toBe('target')
  expect(causeOf({ target: 0 }, { head: null }, lower)).toBeUndefined()
})

test('open runs use up max_runs, and are judged before it stops the campaign', () => {
  const progress = { runs: 3, openRuns: 1 }
  expect(runsLeft(configOf({ stop: { max_runs: 3 } }), progress)).toBe(0)
  expect(runsLeft(configOf({ stop: { max_runs: 2 } }), progress)).toBe(0)
  expect(causeOf({ max_runs: 3 }, progress)).toBeUndefined()
})

test('a spent budget comes before a reached target', () => {
  expect(causeOf({ target: 1, max_usd: 1 }, { usd: 1 })).toBe('max_usd')
})
