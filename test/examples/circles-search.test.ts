import { expect, test } from 'vitest'
import { chooseIdeas, priorityOf } from '../../examples/circles/agent/choose-ideas.mjs'
import { FAMILIES, familyFor, MIXED } from '../../examples/circles/agent/families.mjs'
import { fitRadii } from '../../examples/circles/agent/geometry.mjs'
import { seededRandom } from '../../examples/circles/agent/random.mjs'
import { search } from '../../examples/circles/agent/search.mjs'
import { checkPacking, sumOfRadii } from '../../examples/circles/judge/check.mjs'
import { copyExample, runScript } from './project.ts'

const baseline = JSON.parse(runScript(copyExample('circles'), 'pack.mjs').stdout)

test.each([...FAMILIES, MIXED])('$title: gives a valid packing that beats the baseline', (family) => {
  const found = search(baseline, { ...family, tries: Math.ceil(family.tries / 10) }, seededRandom('1/1'))
  checkPacking(found)
  expect(sumOfRadii(found)).toBeGreaterThan(sumOfRadii(baseline) + 0.01)
})

test('the seed decides the result', () => {
  const run = (seed: string) => search(baseline, { ...MIXED, tries: 1 }, seededRandom(seed))
  expect(run('1/1')).toEqual(run('1/1'))
  expect(run('1/1')).not.toEqual(run('2/1'))
})

test('circles that overlap and leave the square are made valid', () => {
  const random = seededRandom('rough')
  for (let round = 0; round < 50; round++) {
    const rough = Array.from({ length: 26 }, () => [1.1 * random() - 0.05, random(), 0.3 * random() - 0.05])
    expect(() => checkPacking(fitRadii(rough))).not.toThrow()
  }
})

test.each([
  [{ title: 'Try hexagonal rows' }, 'lattice'],
  [{ title: 'Corners', plan: 'put the tiniest ones there' }, 'relocate'],
  [{ title: 'Redo: Polish the grid', family: 'polish' }, 'polish'],
  [{ title: 'Escape', family: 'annealing' }, 'shake'],
  [{ title: 'Make it better', family: null }, undefined],
])('%j means %s', (idea, name) => {
  expect(familyFor(idea)?.name).toBe(name)
})

test('research prefers the family that has paid', () => {
  const ledger = FAMILIES.flatMap(({ name }) => Array(4).fill({ family: name, status: 'done', kept: name === 'shake' }))
  const random = seededRandom('research')
  const chosen = Array.from({ length: 50 }, () => chooseIdeas(ledger, random)).flat()
  expect(chosen.filter(({ name }) => name === 'shake').length / chosen.length).toBeGreaterThan(0.6)
})

test('an idea that can improve a settled packing is more urgent than an opening move', () => {
  expect(priorityOf(familyFor({ title: 'shake' }))).toBeLessThan(priorityOf(familyFor({ title: 'inflate' })))
})
