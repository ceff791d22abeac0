import { fitRadii } from './geometry.mjs'

/** @typedef {import('../judge/check.mjs').Circle} Circle */

const STEPS = 12_000
const FIRST_PRESSURE = 1e-3
const LAST_PRESSURE = 1e-7
const STIFFNESS = 0.15
const MOMENTUM = 0.97

/**
 * Finds a nearby local optimum. The circles are soft balloons: a pressure inflates them, overlaps push back, and as
 * the pressure fades so do the overlaps. This is gradient ascent on the sum of radii less a penalty for overlap.
 * @param {Circle[]} circles
 * @param {(index: number) => boolean} [isFree] the others keep their centres
 * @returns {Circle[]} a valid packing
 */
export function settle(circles, isFree = () => true) {
  const state = Float64Array.from(circles.flat())
  const mobility = Float64Array.from(state, (_, at) => (at % 3 === 2 || isFree(Math.floor(at / 3)) ? 1 : 0))
  const velocity = new Float64Array(state.length)
  for (let step = 0; step < STEPS; step++) {
    const pressure = FIRST_PRESSURE * (LAST_PRESSURE / FIRST_PRESSURE) ** (step / STEPS)
    accelerate(state, velocity, pressure)
    for (let at = 0; at < state.length; at++) {
      velocity[at] *= MOMENTUM * mobility[at]
      state[at] += velocity[at]
      if (at % 3 === 2 && state[at] < 0) state[at] = velocity[at] = 0
    }
  }
  return fitRadii(circles.map((_, index) => [...state.subarray(3 * index, 3 * index + 3)]))
}

/**
 * Adds one step's forces to the velocity. Both arrays hold x, y and r for each circle in turn.
 * @param {Float64Array} state
 * @param {Float64Array} velocity
 * @param {number} pressure
 */
function accelerate(state, velocity, pressure) {
  for (let a = 0; a < state.length; a += 3) {
    const r = state[a + 2]
    velocity[a + 2] += pressure
    for (let axis = a; axis < a + 2; axis++) {
      const low = STIFFNESS * Math.max(0, r - state[axis])
      const high = STIFFNESS * Math.max(0, state[axis] + r - 1)
      velocity[axis] += low - high
      velocity[a + 2] -= low + high
    }
    for (let b = 0; b < a; b += 3) {
      const dx = state[a] - state[b]
      const dy = state[a + 1] - state[b + 1]
      const reach = r + state[b + 2]
      if (dx * dx + dy * dy >= reach * reach) continue
      const distance = Math.sqrt(dx * dx + dy * dy) || Number.EPSILON
      const push = STIFFNESS * (reach - distance)
      velocity[a] += (push * dx) / distance
      velocity[b] -= (push * dx) / distance
      velocity[a + 1] += (push * dy) / distance
      velocity[b + 1] -= (push * dy) / distance
      velocity[a + 2] -= push
      velocity[b + 2] -= push
    }
  }
}
