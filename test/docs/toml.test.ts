import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { configSchema } from '../../core/config/schema.ts'
import { blocksIn } from './pages.ts'

/** A block may be a fragment, so a key that it lacks is no problem. */
function problemsIn(toml) {
  const config = parse(toml)
  return (configSchema.safeParse(config).error?.issues ?? [])
    .filter(({ path }) => path.reduce((value, key) => value?.[key], config) !== undefined)
    .map(({ path, message }) => `${path.join('.')}: ${message}`)
}

test.each(blocksIn('toml'))('TOML block $number of $path has known keys and valid values', ({ body }) => {
  expect(problemsIn(body)).toEqual([])
})

test('the check finds unknown keys and wrong values in a fragment', () => {
  expect(problemsIn('evaluat = "x"\n[[metrics]]\nrole = "main"\n[roles.worker]\ntime = 1')).toEqual([
    expect.stringContaining('metrics.0.role'),
    expect.stringContaining('"time"'),
    expect.stringContaining('"evaluat"'),
  ])
})
