import { expect, test } from 'vitest'
import { parseUnits } from '../../core/evaluation/units.ts'

test.each([
  ['an exact sum', { a: 400, b: 600 }, 1000],
  ['a sum within 0.1%', { a: 400, b: 600.9 }, 1000],
  ['a negative sum', { a: -1, b: -2 }, -3],
  ['a sum of zero, but for rounding', { a: 0.1, b: 0.2, c: -0.3 }, 0],
])('%s is valid', (_, s, total) =>
  expect(parseUnits(JSON.stringify({ s }), { s: total, latency: 5 })).toEqual({ units: { s } }),
)

test('keys that are no metrics are left out', () => {
  expect(parseUnits('{"s": {"a": 3}, "notes": "x"}', { s: 3 })).toEqual({ units: { s: { a: 3 } } })
  expect(parseUnits('{}', { s: 3 })).toEqual({ units: {} })
})

test.each([
  ['{"s": {"secret": 2, "b": 4}}', 'divide each unit by n (2)'],
  ['{"s": {"secret": 1, "b": 2.01}}', 'add up to 3.01, but its METRIC line says 3'],
  ['{"s": {"secret": NaN}}', 'without NaN'],
  ['{"s": {"secret": 1e999}}', 'not a finite number'],
  ['{"s": {"secret": "3"}}', 'not a finite number'],
  ['{"s": {"secret": null}}', 'not a finite number'],
  ['{"s": [1, 2]}', '"s" is not an object'],
  ['{"s": {}}', 'has no units'],
  ['{"secret": 3}', 'none of its keys is a configured metric'],
  ['null', 'not an object'],
  ['', 'not JSON'],
])('%s is refused without naming a unit', (text, message) => {
  const { error } = parseUnits(text, { s: 3 })
  expect(error).toContain(message)
  expect(error).not.toContain('secret')
})
