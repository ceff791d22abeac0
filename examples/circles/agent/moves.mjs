// Each move takes a packing and a source of randomness, and returns a valid packing.
import { fitRadii, roomAt } from './geometry.mjs'
import { settle } from './settle.mjs'

/** @typedef {import('../judge/check.mjs').Circle} Circle */
/** @typedef {import('./random.mjs').Random} Random */
/** @typedef {(circles: Circle[], random: Random) => Circle[]} Move */

/** @type {Move} */
export function inflate(circles) {
  return settle(circles, () => false)
}

/** @type {Move} */
export function fillGap(circles, random) {
  return fitRadii(moveSmallCircle(circles, random, 200))
}

/** @type {Move} */
export function reworkPatch(circles, random) {
  const [x, y] = [random(), random()]
  return rework(circles, random, (circle) => Math.hypot(circle[0] - x, circle[1] - y) < 0.25)
}

/** @type {Move} */
export function reworkStrip(circles, random) {
  const axis = random() < 0.5 ? 0 : 1
  const middle = random()
  return rework(circles, random, (circle) => Math.abs(circle[axis] - middle) < 0.15)
}

/** @type {Move} */
export function reworkBorder(circles, random) {
  return rework(circles, random, isNearWall)
}

/** @type {Move} */
export function reworkInterior(circles, random) {
  return rework(circles, random, (circle) => !isNearWall(circle))
}

/** @type {Move} */
export function polish(circles, random) {
  // Without a nudge, circles in a straight row balance on each other and never slip past.
  return settle(circles.map((circle) => jolt(circle, 0.001, random)))
}

/** @type {Move} */
export function relocate(circles, random) {
  return settle(moveSmallCircle(circles, random, 40))
}

/** @type {Move} */
export function shake(circles, random) {
  const distance = 0.04 + 0.08 * random()
  return settle(circles.map((circle) => jolt(circle, distance, random)))
}

/** @type {Move} */
export function restartFromLattice(circles, random) {
  const rows = random() < 0.5 ? 5 : 6
  const sites = []
  for (let row = 0; row < rows; row++) {
    const length = Math.floor((circles.length - sites.length) / (rows - row) + random())
    for (let column = 0; column < length; column++) {
      sites.push([(column + 0.5 + (row % 2) / 2) / (length + 0.5), (row + 0.5) / rows, 0.07])
    }
  }
  return settle(sites.map((site) => jolt(site, 0.02, random)))
}

/**
 * Loosens and settles some of the circles. The others keep their centres.
 * @param {Circle[]} circles
 * @param {Random} random
 * @param {(circle: Circle) => boolean} isFree
 * @returns {Circle[]}
 */
function rework(circles, random, isFree) {
  const loosened = circles.map((circle) => (isFree(circle) ? jolt(circle, 0.05, random) : circle))
  return settle(loosened, (index) => isFree(circles[index]))
}

/** @param {Circle} circle */
function isNearWall([x, y]) {
  return roomAt(x, y, []) < 0.15
}

/**
 * @param {Circle} circle
 * @param {number} distance the most it moves along each axis
 * @param {Random} random
 * @returns {Circle}
 */
function jolt([x, y, r], distance, random) {
  return [x + distance * (2 * random() - 1), y + distance * (2 * random() - 1), r]
}

/**
 * Moves one of the five smallest circles to the roomiest of some random points.
 * @param {Circle[]} circles
 * @param {Random} random
 * @param {number} probes how many points; with few, smaller gaps get their turn
 * @returns {Circle[]}
 */
function moveSmallCircle(circles, random, probes) {
  const chosen = circles.toSorted((a, b) => a[2] - b[2])[Math.floor(5 * random())]
  let gap = [0, 0, 0]
  for (let probe = 0; probe < probes; probe++) {
    const [x, y] = [random(), random()]
    const room = roomAt(x, y, circles)
    if (room > gap[2]) gap = [x, y, room]
  }
  return circles.map((circle) => (circle === chosen ? gap : circle))
}
