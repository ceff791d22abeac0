/** @typedef {[x: number, y: number, r: number]} Circle */

export const COUNT = 26

/**
 * Throws unless the packing is valid. The arithmetic is on integers, so there is no rounding to hide an overlap in.
 * @param {unknown} circles
 * @returns {asserts circles is Circle[]}
 */
export function checkPacking(circles) {
  if (!Array.isArray(circles)) throw new Error(`Expected an array of ${COUNT} circles.`)
  if (circles.length !== COUNT) throw new Error(`Expected ${COUNT} circles, got ${circles.length}.`)
  const side = exact(1)
  const placed = []
  for (const [index, circle] of circles.entries()) {
    if (!Array.isArray(circle) || circle.length !== 3 || !circle.every(Number.isFinite)) {
      throw new Error(`Circle ${index} is not three finite numbers [x, y, r].`)
    }
    const [x, y, r] = circle.map(exact)
    if (r < 0n) throw new Error(`Circle ${index} has a negative radius.`)
    if (x < r || y < r || x + r > side || y + r > side) throw new Error(`Circle ${index} leaves the square.`)
    const hit = placed.findIndex((other) => (x - other.x) ** 2n + (y - other.y) ** 2n < (r + other.r) ** 2n)
    if (hit >= 0) throw new Error(`Circles ${hit} and ${index} overlap.`)
    placed.push({ x, y, r })
  }
}

/** @param {Circle[]} circles */
export function sumOfRadii(circles) {
  return circles.reduce((sum, [, , r]) => sum + r, 0)
}

/**
 * Every finite double is a whole multiple of 2^-1074. This is that multiple.
 * @param {number} value
 * @returns {bigint}
 */
function exact(value) {
  let whole = value
  let shift = 1074n
  for (; !Number.isInteger(whole); shift--) whole *= 2
  return BigInt(whole) << shift
}
