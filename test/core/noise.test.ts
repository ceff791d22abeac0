import { expect, test } from 'vitest'
import { baselineMeasurements, estimateNoise } from '../../core/verdict/noise.ts'

const time = { name: 'time', direction: 'lower', role: 'primary' }
const estimate = (trees, known = {}, metric = time) =>
  estimateNoise(
    [metric],
    trees.map((values) => values.map((value) => ({ time: value }))),
    known,
  )

test('the baseline is measured once only when every metric is declared exact', () => {
  const exact = { ...time, noise: 'exact' }
  expect(baselineMeasurements([exact, exact])).toBe(1)
  expect(baselineMeasurements([exact, time])).toBe(3)
})

test('a metric is exact when each tree agrees with itself', () => {
  expect(estimate([[0.1, 0.1, 0.1], [7, 7], [9]])).toEqual({})
})

test('the spread is pooled within trees, and the distance between them is no noise', () => {
  expect(estimate([[9, 10, 11], [499, 500, 501], [3]])).toEqual({ time: { sigma: 1, resolution: 1, degrees: 4 } })
})

test.each([
  ['a timer tick', [31.25, 62.5, 109.375], 15.625],
  ['a share of 37 cases, printed short', [0.8108, 0.8378, 0.8919], 0.027],
  ['nothing in fine values', [1.0312, 1.1745, 1.3779, 1.4893, 1.6021], 0],
])('the resolution finds %s', (_, values, step) => {
  expect(estimate([values]).time.resolution).toBeCloseTo(step, 3)
})

test('a noisy metric stays noisy, and two values do not replace a better estimate', () => {
  const known = estimate([[9, 10, 11]])
  expect(estimate([[5, 5, 5]], known)).toEqual(known)
  expect(estimate([[5, 5.001]], known)).toEqual(known)
  expect(estimate([[8, 10, 12]], known).time.sigma).toBe(2)
})

test('declarations override what was seen', () => {
  expect(estimate([[1, 2, 3]], estimate([[1, 2]]), { ...time, noise: 'exact' })).toEqual({})
  expect(estimate([[1, 1, 1]], {}, { ...time, noise: 'noisy' }).time.sigma).toBe(0)
})

test('a metric that the readings lack, or that is named like a member of Object, is not noisy', () => {
  expect(estimate([[1, 2, 3]], {}, { ...time, name: 'constructor' })).toEqual({})
})
