/** @typedef {import('../judge/check.mjs').Circle} Circle */

// Far more than rounding error, far less than anything the metric shows.
const CLEARANCE = 1e-12

/**
 * The largest radius that fits at a point: negative if the point is covered.
 * @param {number} x
 * @param {number} y
 * @param {Circle[]} others
 */
export function roomAt(x, y, others) {
  let room = Math.min(x, y, 1 - x, 1 - y)
  for (const other of others) room = Math.min(room, Math.sqrt((x - other[0]) ** 2 + (y - other[1]) ** 2) - other[2])
  return room
}

/**
 * Makes a packing valid: centres come inside the square, overlapping circles shrink, then each takes the room it has.
 * @param {Circle[]} rough
 * @returns {Circle[]}
 */
export function fitRadii(rough) {
  const circles = rough.map(([x, y, r]) => [inside(x), inside(y), Math.max(r, 0)])
  for (const [index, a] of circles.entries()) {
    a[2] = Math.min(a[2], roomAt(a[0], a[1], []))
    for (const b of circles.slice(0, index)) {
      const scale = Math.hypot(a[0] - b[0], a[1] - b[1]) / (a[2] + b[2])
      if (scale >= 1 || Number.isNaN(scale)) continue
      a[2] *= scale
      b[2] *= scale
    }
  }
  for (const circle of circles) {
    const others = circles.filter((other) => other !== circle)
    circle[2] = Math.max(0, roomAt(circle[0], circle[1], others) - CLEARANCE)
  }
  return circles
}

/** @param {number} coordinate */
function inside(coordinate) {
  return Math.min(1, Math.max(0, coordinate))
}
