import { expect, test } from 'vitest'
import { describeCost, totalCost } from '../../core/report/cost.ts'
import { gainOf } from '../../core/report/gain.ts'
import { scoreRange, ticks } from '../../core/report/ticks.ts'
import { describeAudit } from '../../core/verdict/describe-audit.ts'

const audit = (head, low, high, pairs = 10) => ({
  ...{ suite: 'main', metric: 'time', error: null },
  ...{ pairs, baseline: 10, head, gain: 10 - head, low, high },
})
const FACTS = { metric: { direction: 'lower' }, keeps: 2, confidence: 0.95, baseline: 10, head: 5 }
const CRASHED = { ...audit(null, null, null), error: 'The head crashed.' }

test.each([
  [audit(8, 1, 3), 'proven', '20% better', 'The 95% interval of the gain is +10% to +30%.'],
  [audit(8, 2, 2, 1), 'proven', '20% better', 'exact'],
  [audit(9, -1, 3), 'unproven', 'No proven gain', 'there may be no gain'],
  [audit(9, 0, 2), 'unproven', 'No proven gain', 'there may be no gain'],
  [audit(12, -3, -1), 'worse', '20% worse', '-30% to -10%'],
  [audit(10, 0, 0, 1), 'unchanged', 'No change', 'exact'],
  [CRASHED, 'audit_failed', 'The audit failed', 'The head crashed.'],
  [undefined, 'unaudited', 'Not audited', 'from 10 to 5 (50% better), but'],
])('only an audit puts a figure in the headline: %#', (audit, status, headline, detail) => {
  expect(gainOf({ ...FACTS, audit })).toEqual({ status, headline, detail: expect.stringContaining(detail) })
})

test('a time never seems to fall by more than all of it, while a score may more than double', () => {
  expect(describeAudit(audit(0.5, 8, 11))).toContain("+95% (+8 to +11 in the metric's units over 10 pairs)")
  expect(describeAudit({ ...audit(19.5, 8, 11), gain: 9.5 })).toContain('+95% (+80% to +110% over 10 pairs)')
})

test.each([
  [[{ usd: 1.5, tokens: 2000 }], '$1.50, 2K tokens'],
  [[{ tokens: 2000, unpriced_tokens: 2000 }], '2K tokens, price unknown'],
  [[{ usd: 0 }, { tokens: 5, unpriced_tokens: 5 }], '5 tokens, price unknown'],
  [[{ usd: 2 }, { unmetered_agents: 1 }], 'at least $2.00'],
  [[{ unmetered_agents: 1 }], 'not reported'],
])('an unknown cost is never zero: %#', (costs, text) => {
  expect(describeCost(totalCost(costs.map((cost) => ({ usd: null, ...cost }))))).toBe(text)
})

test('a scale has round ticks, and an outlier does not flatten it', () => {
  expect(ticks(0.05, 0.52, 5)).toEqual([0.1, 0.2, 0.3, 0.4, 0.5])
  expect(ticks(0, 2, 5, 1)).toEqual([0, 1, 2])
  expect(scoreRange([100, 200], [1e9, 150])).toEqual([94, 206])
  expect(scoreRange([0], [])).toEqual([-0.06, 0.06])
})
