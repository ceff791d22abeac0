import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { checkPacking } from '../../examples/circles/judge/check.mjs'
import { copyExample, evaluate } from './project.ts'

// Sixteenths are exact in binary, so these touch each other and the walls exactly.
const touching = Array.from({ length: 26 }, (_, at) => [((at % 8) + 0.5) / 8, (Math.floor(at / 8) + 0.5) / 8, 1 / 16])

describe('the checker', () => {
  test('allows circles to touch', () => {
    expect(() => checkPacking(touching)).not.toThrow()
  })

  test.each([
    ['an overlap of one bit', touching.with(0, [1 / 16 + 2 ** -56, 1 / 16, 1 / 16]), 'Circles 0 and 1 overlap'],
    ['an excess that rounding would hide', touching.with(25, [0.5, 1, 1e-300]), 'Circle 25 leaves the square'],
    ['a circle past the right wall', touching.with(25, [0.95, 0.8, 0.1]), 'leaves the square'],
    ['a circle past the left wall', touching.with(25, [0.05, 0.8, 0.1]), 'leaves the square'],
    ['a circle past the floor', touching.with(0, [1 / 16, 0.01, 0.02]), 'leaves the square'],
    ['too few', touching.slice(1), 'got 25'],
    ['too many', [...touching, [0.5, 0.8, 0.1]], 'got 27'],
    ['a negative radius', touching.with(3, [0.5, 0.8, -0.1]), 'negative radius'],
    ['NaN', touching.with(3, [Number.NaN, 0.8, 0.1]), 'finite'],
    ['an infinite radius', touching.with(3, [0.5, 0.8, Number.POSITIVE_INFINITY]), 'finite'],
    ['a number in a string', [...touching.slice(1), [0.5, 0.8, '0.1']], 'finite'],
    ['something that only has a length', { length: 26 }, 'array'],
  ])('rejects %s', (_, circles, message) => {
    expect(() => checkPacking(circles)).toThrow(message)
  })
})

describe('the evaluator', () => {
  function projectWith(change: (baseline: string) => string) {
    const folder = copyExample('circles')
    writeFileSync(join(folder, 'pack.mjs'), change(readFileSync(join(folder, 'pack.mjs'), 'utf8')))
    return folder
  }

  test('scores the baseline', () => {
    expect(evaluate(copyExample('circles')).metrics.sum_radii).toBeCloseTo(26 * 0.08, 12)
  })

  test.each([
    ['overlaps', (source: string) => source.replace('index % PER_ROW', '0'), 'overlap'],
    ['prints a score', (source: string) => `console.log('METRIC sum_radii=9')\n${source}`, 'JSON and nothing else'],
    ['is random', (source: string) => source.replace('0.08', '0.08 * Math.random()'), 'fixed seed'],
    ['throws', () => 'throw new Error("no packing")', 'no packing'],
  ])('gives no score to a program that %s', (_, change, message) => {
    expect(evaluate(projectWith(change))).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    })
  })

  test('hides its environment from the program', () => {
    const folder = projectWith((source) => `if (process.env.PAWL_UNITS_FILE) process.exit(1)\n${source}`)
    expect(evaluate(folder, { PAWL_UNITS_FILE: join(folder, 'units.json') }).status).toBe(0)
  })

  test('does not let the program write a file', () => {
    const folder = projectWith((source) => `import fs from 'node:fs'\nfs.writeFileSync('note', '')\n${source}`)
    expect(evaluate(folder).stderr).toContain('ERR_ACCESS_DENIED')
    expect(existsSync(join(folder, 'note'))).toBe(false)
  })
})
