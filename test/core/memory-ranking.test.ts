import fc from 'fast-check'
import { expect, test } from 'vitest'
import { rankLessons } from '../../core/memory/ranking.ts'

const WANTED = [
  { name: 'val_loss', role: 'primary' },
  { name: 'seconds', role: 'guardrail' },
  { name: 'bytes', role: 'watch' },
]

const lesson = (family, keys = {}) => ({ family, project_id: 1, status: 'dead', metric: 'seconds', effect: 1, ...keys })
const order = (lessons) => rankLessons(lessons, WANTED).map(({ family }) => family)

function expectOrder(...lessons) {
  const families = lessons.map(({ family }) => family)
  expect(order(lessons)).toEqual(families)
  expect(order(lessons.toReversed())).toEqual(families)
}

test('the metric comes first: the primary, the others, a shared word, none, and then the rest', () => {
  expectOrder(
    lesson('primary', { metric: 'val_loss', status: 'untested' }),
    lesson('own', { metric: 'bytes', effect: 2, project_id: 2 }),
    lesson('related', { metric: 'test_loss', effect: 3, project_id: 3 }),
    lesson('unmeasured', { metric: null, effect: null, project_id: 4 }),
    lesson('foreign', { metric: 'accuracy', effect: 5, project_id: 5 }),
  )
})

test('a shared word is a whole word, in any spelling', () => {
  const unmeasured = lesson('unmeasured', { metric: null, effect: null })
  for (const metric of ['trainLoss', 'LOSS', 'wall.seconds']) expectOrder(lesson('related', { metric }), unmeasured)
  expectOrder(unmeasured, lesson('foreign', { metric: 'glossary' }))
})

test.each(['dead', 'promising'])('%s comes before untested, whatever its effect and age', (status) => {
  expectOrder(lesson('decided', { status }), lesson('open', { status: 'untested', effect: 9, project_id: 2 }))
})

test('in one metric, the larger effect of either sign comes before the newer campaign', () => {
  expectOrder(
    lesson('large', { effect: -9 }),
    lesson('middle', { effect: 5, project_id: 2, status: 'promising' }),
    lesson('small', { effect: -1, project_id: 3 }),
  )
})

test('the newer campaign breaks a tie', () => {
  expectOrder(lesson('new', { project_id: 2, effect: -1 }), lesson('old'))
})

test('seconds are never compared with bytes: the unit of a metric changes no place', () => {
  expectOrder(lesson('new', { project_id: 2, effect: 0.1 }), lesson('old', { metric: 'bytes', effect: 1e9 }))
  const keys = fc.record({
    project_id: fc.nat(3),
    status: fc.constantFrom('dead', 'promising', 'untested'),
    metric: fc.constantFrom('seconds', 'bytes'),
    effect: fc.integer({ min: -99, max: 99 }),
  })
  const property = fc.property(fc.array(keys), (all) => {
    const lessons = all.map((each, index) => lesson(`f${index}`, each))
    const scaled = lessons.map((each) => (each.metric === 'bytes' ? { ...each, effect: each.effect * 1024 } : each))
    expect(order(scaled)).toEqual(order(lessons))
    expect(new Set(order(lessons)).size).toBe(lessons.length)
  })
  fc.assert(property, { seed: 1 })
})
