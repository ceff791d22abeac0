import { expect, test } from 'vitest'
import { planCampaign } from '../../core/campaign/plan.ts'
import { spentBudget } from '../../core/campaign/stop.ts'
import { priceOf, spendOf } from '../../core/charges.ts'
import { configOf, ideas, NO_SWEEPS, progressOf, stateOf } from './campaign-fixtures.ts'

const MILLION = 1e6
const charge = (model, fields) => ({
  model,
  input: MILLION,
  output: 0,
  cache_read: 0,
  cache_write: 0,
  usd: null,
  ...fields,
})

test.each([
  ['claude-sonnet-4-5', 'claude-sonnet-4-5-20250929', true],
  ['claude-sonnet-4-5', 'claude-sonnet-4-5[1m]', true],
  ['sonnet', 'claude-sonnet-4-5', true],
  ['openai/gpt-5:high', 'gpt-5', true],
  ['gpt-5', 'gpt-5-pro', false],
  ['claude-sonnet-4', 'claude-sonnet-4-5', false],
  ['gpt-5', 'constructor', false],
])('a price for %s covers %s: %s', (key, model, covers) => {
  expect(priceOf({ [key]: { input: 1, output: 1 } }, model) !== undefined).toBe(covers)
})

test("each model has its own price, the user's before the harness's, and none is zero for want of one", () => {
  const prices = { a: { input: 1, output: 10, cache_read: 0.5 } }
  const all = { output: MILLION, cache_read: MILLION, cache_write: MILLION, usd: 99 }
  const charges = [charge('a', all), charge('b', { usd: 3 }), charge('c'), charge('c'), charge('idle', { input: 0 })]
  expect(spendOf(charges, prices)).toMatchObject({
    usage: { total: 7 * MILLION },
    usd: 1 + 10 + 0.5 + 1 + 3,
    unpriced: [charge('c', { input: 2 * MILLION })],
  })
  expect(spendOf([charge('c')], prices).usd).toBeNull()
})

test('unpriced tokens count toward max_usd at the dearest price, and no agent starts meanwhile', () => {
  const prices = { cheap: { input: 1, output: 1 }, dear: { input: 4, output: 4 } }
  const progress = { usd: 1, unpriced: [charge('new')] }
  const causeAt = (max_usd) => spentBudget(configOf({ stop: { max_usd }, prices }), progressOf(progress))?.cause
  expect([causeAt(5), causeAt(5.01)]).toEqual(['max_usd', undefined])

  const plan = (stop) => planCampaign(stateOf({ stop, prices, roles: NO_SWEEPS }, { progress, ideas: ideas(1) }))
  expect(plan({ max_usd: 9 })).toMatchObject({ runs: [], waitingFor: expect.stringContaining('[prices."new"]') })
  expect(plan({}).runs).toHaveLength(1)
})
