import { createHash } from 'node:crypto'

/**
 * The text of a pack.mjs that prints these circles. Its first line is a digest of them all, so two different
 * packings always conflict in git. Without it, a merge could take some circles from each, and they would overlap.
 * @param {import('../judge/check.mjs').Circle[]} circles
 * @returns {string}
 */
export function packSource(circles) {
  const digest = createHash('sha256').update(JSON.stringify(circles)).digest('hex').slice(0, 16)
  const rows = circles.map((circle) => `  [${circle.join(', ')}],\n`).join('')
  return `// Packing ${digest}\nconst circles = [\n${rows}]\n\nconsole.log(JSON.stringify(circles))\n`
}
