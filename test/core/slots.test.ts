import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { fillSlots } from '../../core/campaign/slots.ts'
import { rolesOf, runRoles } from '../../core/config/roles.ts'
import { configOf, ended, idea, ideas, NOW, seatsOf, withTracks } from './campaign-fixtures.ts'

function fill(keys, waiting, { takes = {}, histories = {}, limit = Infinity, ...seats } = {}) {
  const config = configOf(keys)
  const past = ({ runsSincePinned = 0, ...byTrack }) => ({
    runsSincePinned,
    runsByTrack: new Map(Object.entries(byTrack)),
  })
  const queue = {
    ideas: waiting,
    takes: new Map(Object.entries(takes).map(([role, ids]) => [role, new Set(ids)])),
    histories: new Map(Object.entries(histories).map(([role, history]) => [role, past(history)])),
    tracks: config.tracks,
    limit,
  }
  return fillSlots(runRoles(rolesOf(config)), queue, seatsOf({ caps: config.max_concurrent, ...seats })).launches
}

const who = (launches) => launches.map(({ role, idea }) => `${role.name} ${idea.id}`)
const ids = (launches) => launches.map(({ idea }) => idea.id)
const harnesses = (launches) => launches.map(({ harness }) => harness)
const TUNER = { runs: true, max_concurrent: 1, takes: 'true' }
const TWO = { harnesses: ['claude', 'codex'] }

test('free slots are filled from the front of the queue, up to the limit', () => {
  expect(ids(fill({}, ideas(9)))).toEqual([1, 2, 3, 4])
  expect(ids(fill({}, ideas(9), { taken: [{ role: 'worker', harness: 'claude' }] }))).toEqual([1, 2, 3])
  expect(ids(fill({}, ideas(9), { limit: 2 }))).toEqual([1, 2])
})

test('the worker gets what the other roles leave, also an idea whose own role is full', () => {
  const launches = fill({ roles: { tuner: TUNER } }, ideas(3), { takes: { tuner: [2, 3] } })
  expect(who(launches)).toEqual(['tuner 2', 'worker 1', 'worker 3'])
})

test('a worker with a `takes` leaves the rest waiting, and a failed `takes` takes nothing', () => {
  const roles = { tuner: TUNER, worker: { takes: 'true' } }
  expect(who(fill({ roles }, ideas(3), { takes: { tuner: [2, 3], worker: [1] } }))).toEqual(['tuner 2', 'worker 1'])
  expect(who(fill({ roles }, ideas(3), { takes: { worker: [1] } }))).toEqual(['worker 1'])
})

test('each role has its own turn of harnesses', () => {
  const roles = { tuner: { runs: true, max_concurrent: 1 } }
  const launches = fill({ ...TWO, roles }, ideas(4), { lastHarness: new Map([['tuner', 'claude']]) })
  expect(harnesses(launches)).toEqual(['codex', 'claude', 'codex', 'claude'])
})

test('a cap counts the agents of all roles, and a full or paused harness passes its turn', () => {
  const taken = [{ role: 'research', harness: 'claude' }]
  const capped = fill({ ...TWO, max_concurrent: { claude: 2 } }, ideas(4), { taken })
  expect(harnesses(capped)).toEqual(['claude', 'codex', 'codex', 'codex'])
  expect(harnesses(fill(TWO, ideas(2), { ended: [ended('provider', NOW)] }))).toEqual(['codex', 'codex'])
})

test('after its pause, a harness is tried by one agent', () => {
  expect(ids(fill({}, ideas(4), { ended: [ended('provider', NOW - 30_000)] }))).toEqual([1])
})

test('an idea waits for the harness that it names, and holds no other up', () => {
  const waiting = [...ideas(2, { harness: 'codex' }), idea(3)]
  const launches = fill({ ...TWO, max_concurrent: { codex: 1 } }, waiting)
  expect([ids(launches), harnesses(launches)]).toEqual([
    [1, 3],
    ['codex', 'claude'],
  ])
})

test.each([
  [4, 0, [1, 2, 3, 9]],
  [4, 3, [9, 1, 2, 3]],
  [1, 0, [9, 1, 2, 3]],
  [0, 50, [1, 2, 3, 4]],
])('explore_every = %i, %i runs after the last pinned one', (explore_every, runsSincePinned, expected) => {
  const waiting = [...ideas(8), idea(9, { pinned: true })]
  const launches = fill({ roles: { worker: { explore_every } } }, waiting, {
    histories: { worker: { runsSincePinned } },
  })
  expect(ids(launches)).toEqual(expected)
})

test('a slot goes to the track furthest below its share, counted for each role', () => {
  const keys = { ...withTracks({ a: 0.5, b: 0.5 }), roles: { tuner: { runs: true, max_concurrent: 1 } } }
  const waiting = [...ideas(5, { track: 'a' }), ...ideas(5, { track: 'b' }, 11)]
  const launches = fill(keys, waiting, { histories: { worker: { a: 3 }, tuner: { b: 1 } } })
  expect(who(launches)).toEqual(['tuner 1', 'worker 11', 'worker 12', 'worker 13', 'worker 2'])
})

test('a track without ideas leaves its slots to the others, but not to a frozen one', () => {
  const waiting = [idea(1, { track: 'c', pinned: true }), ...ideas(2, { track: 'b' }, 2)]
  expect(ids(fill(withTracks({ a: 0.9, b: 0.1, c: 0 }), waiting))).toEqual([2, 3])
})

describe('on any queue', () => {
  const check = (property) => fc.assert(property, { seed: 1, numRuns: 200 })
  const upTo = (max, min = 0) => fc.integer({ min, max })
  const harness = fc.constantFrom('claude', 'codex')
  const anyIdeas = fc
    .array(fc.record({ pinned: fc.boolean(), harness: fc.option(harness, { freq: 2 }) }), { maxLength: 12 })
    .map((all) => all.map((fields, index) => idea(index, fields)))

  test('no limit is passed, and no slot stays free that an idea could have', () => {
    const scene = fc.record({
      waiting: anyIdeas,
      slots: fc.record({ tuner: upTo(3), worker: upTo(5) }),
      caps: fc.record({ claude: upTo(4), codex: upTo(4) }),
      tuned: fc.uniqueArray(upTo(11)),
      taken: fc.array(fc.record({ role: fc.constantFrom('tuner', 'worker', 'research'), harness }), { maxLength: 3 }),
      limit: upTo(9),
    })
    check(
      fc.property(scene, ({ waiting, slots, caps, tuned, taken, limit }) => {
        const roles = { tuner: { ...TUNER, max_concurrent: slots.tuner }, worker: { max_concurrent: slots.worker } }
        const launches = fill({ ...TWO, roles, max_concurrent: caps }, waiting, {
          takes: { tuner: tuned },
          taken,
          limit,
        })
        const seated = [...taken]
        const left = new Set(waiting)
        const fits = (role, each, harness) =>
          left.has(each) &&
          seated.length - taken.length < limit &&
          (role === 'worker' || tuned.includes(each.id)) &&
          (each.harness ?? harness) === harness &&
          seated.filter((seat) => seat.role === role).length < slots[role] &&
          seated.filter((seat) => seat.harness === harness).length < caps[harness]

        for (const launch of launches) {
          expect(fits(launch.role.name, launch.idea, launch.harness)).toBe(true)
          seated.push({ role: launch.role.name, harness: launch.harness })
          left.delete(launch.idea)
        }
        for (const role of ['tuner', 'worker'])
          expect(waiting.filter((each) => TWO.harnesses.some((name) => fits(role, each, name)))).toEqual([])
      }),
    )
  })

  test('fewer than explore_every other runs start before each pinned one', () => {
    check(
      fc.property(anyIdeas, upTo(5, 1), (waiting, explore_every) => {
        const launches = fill({ ...TWO, roles: { worker: { explore_every, max_concurrent: 12 } } }, waiting)
        const order = launches.map(({ idea }) => (idea.pinned ? 'P' : '-')).join('')
        expect(order).toHaveLength(waiting.length)
        expect(order).not.toContain(`${'-'.repeat(explore_every)}P`)
      }),
    )
  })

  test('tracks that have ideas stay within one run of their shares', () => {
    check(
      fc.property(upTo(9, 1), upTo(30, 1), (tenths, runs) => {
        const keys = {
          ...withTracks({ a: tenths / 10, b: 1 - tenths / 10 }),
          roles: { worker: { max_concurrent: runs } },
        }
        const launches = fill(keys, [...ideas(30, { track: 'a' }), ...ideas(30, { track: 'b' }, 31)])
        const onA = launches.filter(({ idea }) => idea.track === 'a').length
        expect(Math.abs(onA - (runs * tenths) / 10)).toBeLessThan(1)
      }),
    )
  })
})
