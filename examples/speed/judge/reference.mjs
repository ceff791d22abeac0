// What a right answer is. prepare.mjs runs this once for each case, so it is written to be plain, not fast.

/** @typedef {{ words: number, distinct: number, commonest: string[], medianLength: number, richestPassage: number }} Summary */

/** @type {(words: string[]) => string[]} */
const distinct = (words) => words.filter((word, at) => words.indexOf(word) === at)

/** @type {(text: string) => Summary} */
export function referenceSummary(text) {
  const words = text
    .split(/[^A-Za-z]/)
    .filter(Boolean)
    .map((word) => word.toLowerCase())
  const counted = distinct(words)
    .sort()
    .map((word) => ({ word, count: words.filter((other) => other === word).length }))
  const ranked = counted.toSorted((a, b) => b.count - a.count).map(({ word }) => word)
  const lengths = words.map((word) => word.length).sort((a, b) => a - b)
  const varieties = words.slice(39).map((_, start) => distinct(words.slice(start, start + 40)).length)
  return {
    words: words.length,
    distinct: counted.length,
    commonest: ranked.slice(0, 3),
    medianLength: lengths[Math.floor(words.length / 2)] ?? 0,
    richestPassage: varieties.length > 0 ? varieties.indexOf(Math.max(...varieties)) : 0,
  }
}
