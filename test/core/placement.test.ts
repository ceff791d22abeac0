import { expect, test } from 'vitest'
import { evaluatorAwaited, evaluators, hostAmong, hostForAgent } from '../../core/placement.ts'

const OFFER = { harnesses: ['pi'], evaluates: true, lacks: [] }
const host = (name, fields = {}) => ({ name, labels: [], state: 'live', agents: 0, offer: OFFER, ...fields })
const NEEDS = { harness: 'pi', owner: 'owner', prefersOwner: false }
const WITHOUT = { offer: { ...OFFER, harnesses: [] } }

test.each([
  ['the fewest agents', [host('a', { agents: 2 }), host('b', { agents: 1 }), host('owner', { agents: 3 })], 'b'],
  ['the owner in a tie', [host('a'), host('owner')], 'owner'],
  ['none that lacks the harness', [host('a', WITHOUT), host('owner', { agents: 9 })], 'owner'],
  ['none that is silent', [host('a', { agents: 9 }), host('owner', { state: 'silent' })], 'a'],
  ['a wait for a host that restarts', [host('a', { state: 'silent' }), host('owner', WITHOUT)], undefined],
  ['the owner if none has the harness', [host('a', WITHOUT), host('owner', WITHOUT)], 'owner'],
])('an agent gets %s', (_, hosts, expected) => {
  expect(hostForAgent(hosts, NEEDS)).toBe(expected)
})

test('a sweep that reads the checkout leaves the owner only when that is lost', () => {
  const choice = (state) => hostForAgent([host('a'), host('owner', { state })], { ...NEEDS, prefersOwner: true })
  expect(['live', 'silent', 'lost'].map(choice)).toEqual(['owner', 'owner', 'a'])
})

test('an evaluation stays with its host until that is lost, and needs the label', () => {
  const others = [host('a'), host('b', { labels: ['gpu'] })]
  const choice = (state) => hostAmong(evaluators([...others, host('c', { labels: ['gpu'], state })], 'gpu'), ['c'], 0)
  expect(['live', 'silent', 'lost'].map(choice)).toEqual(['c', 'c', 'b'])
})

test('a project says which host it waits for, and what that lacks', () => {
  const unfit = host('b', { labels: ['gpu'], offer: { ...OFFER, evaluates: false, lacks: ['/data'] } })
  expect(evaluatorAwaited([host('a')], 'gpu')).toContain('pawl worker --label gpu')
  expect(evaluatorAwaited([host('a'), unfit], 'gpu')).toContain('b lacks /data')
  expect(evaluatorAwaited([host('a'), unfit], undefined)).toBeNull()
})
