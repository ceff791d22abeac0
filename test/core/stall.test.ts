import { expect, test } from 'vitest'
import { MINUTE } from '../../core/campaign/backoff.ts'
import { hasStalled, nextSample } from '../../core/campaign/stall.ts'

/** Looks once a minute. `cpuAt` gives the CPU seconds used by that minute. */
function stalledAfter(minutes, cpuAt, lastWordMinute = 0) {
  let sample = nextSample(undefined, 0, cpuAt(0))
  for (let minute = 1; minute <= minutes; minute++) sample = nextSample(sample, minute * MINUTE, cpuAt(minute))
  return hasStalled(sample, lastWordMinute * MINUTE)
}

const busy = (minute) => minute * 60

test('an hour of work without a word is a stall', () => {
  expect([59, 60].map((minutes) => stalledAfter(minutes, busy))).toEqual([false, true])
})

test('a commit or a comment starts the hour again', () => {
  expect([89, 90].map((minutes) => stalledAfter(minutes, busy, 30))).toEqual([false, true])
})

test('so does a minute of rest', () => {
  const rests = (minute) => busy(minute < 30 ? minute : minute - 1)
  expect([89, 90].map((minutes) => stalledAfter(minutes, rests))).toEqual([false, true])
})

test('waiting for a model is not work, and a busy process that ends is not rest', () => {
  expect(stalledAfter(120, (minute) => minute)).toBe(false)
  expect(stalledAfter(60, (minute) => busy(minute % 7))).toBe(true)
})
