// Equal circles in rows of six.
const PER_ROW = 6
const RADIUS = 0.08

const circles = Array.from({ length: 26 }, (_, index) => {
  const column = index % PER_ROW
  const row = Math.floor(index / PER_ROW)
  return [(column + 0.5) / PER_ROW, (row + 0.5) / PER_ROW, RADIUS]
})

console.log(JSON.stringify(circles))
