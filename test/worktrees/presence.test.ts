import { expect, test } from 'vitest'
import { hasRefsOf } from '../../adapters/git/presence.ts'
import { createBench } from './bench.ts'

test.each([
  ['loose', ':'],
  ['packed', 'git pack-refs --all'],
])("a project's refs are found while they are %s, and not once they are deleted", async (_, pack) => {
  const { repository, user } = await createBench()
  const isFound = () => hasRefsOf(repository, { name: 'p', evaluate: 'true', metrics: [{ name: 'score' }] })
  expect(await isFound()).toBe(false)
  user(`git update-ref refs/pawl/p/evaluators/1 HEAD; ${pack}`)
  expect(await isFound()).toBe(true)
  user('git update-ref -d refs/pawl/p/evaluators/1')
  expect(await isFound()).toBe(false)
})
