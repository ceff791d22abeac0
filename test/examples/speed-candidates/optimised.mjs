// A real gain: the text is split once, counted with a Map, and its passages are scanned with a sliding window.

const COMMONEST = 3
const PASSAGE_WORDS = 40

/** @type {(counts: Map<string, number>, word: string, change: number) => void} */
function adjust(counts, word, change) {
  const count = (counts.get(word) ?? 0) + change
  if (count === 0) counts.delete(word)
  else counts.set(word, count)
}

/** @type {(words: string[]) => number} */
function richestPassage(words) {
  const passage = new Map()
  let best = { start: 0, variety: 0 }
  for (let end = 0; end < words.length; end++) {
    const start = end + 1 - PASSAGE_WORDS
    adjust(passage, words[end], 1)
    if (start < 0) continue
    if (passage.size > best.variety) best = { start, variety: passage.size }
    adjust(passage, words[start], -1)
  }
  return best.start
}

/** @type {(text: string) => object} */
export function summarise(text) {
  const words = (text.match(/[A-Za-z]+/g) ?? []).map((word) => word.toLowerCase())
  const counts = new Map()
  for (const word of words) adjust(counts, word, 1)
  const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))
  return {
    words: words.length,
    distinct: counts.size,
    commonest: ranked.slice(0, COMMONEST).map(([word]) => word),
    medianLength: Uint32Array.from(words.map((word) => word.length)).sort()[words.length >> 1] ?? 0,
    richestPassage: richestPassage(words),
  }
}
