// Word statistics of a text.

const COMMONEST = 3
const PASSAGE_WORDS = 40

/** @type {(text: string) => string[]} the runs of ASCII letters, in lower case */
function wordsOf(text) {
  const words = ['']
  for (const character of text.split('')) {
    if (character.match(/[A-Za-z]/)) words[words.length - 1] += character.toLowerCase()
    else words.push('')
  }
  return words.filter((word) => word !== '')
}

/** @type {(words: string[]) => { word: string, count: number }[]} */
function tally(words) {
  const entries = []
  for (const word of words) {
    const entry = entries.find((other) => other.word === word)
    if (entry) entry.count++
    else entries.push({ word, count: 1 })
  }
  return entries
}

/** @type {(words: string[]) => string[]} ties go in alphabetical order */
function commonest(words) {
  const ranked = tally(words).sort((a, b) => b.count - a.count || (a.word < b.word ? -1 : 1))
  return ranked.slice(0, COMMONEST).map(({ word }) => word)
}

/** @type {(words: string[]) => number} of two middle lengths, the greater */
function medianLength(words) {
  const byLength = [...words].sort((a, b) => a.length - b.length)
  return byLength[Math.floor(words.length / 2)]?.length ?? 0
}

/** @type {(words: string[]) => number} where the first passage with the most different words starts */
function richestPassage(words) {
  let best = { start: 0, variety: 0 }
  for (let start = 0; start + PASSAGE_WORDS <= words.length; start++) {
    const variety = new Set(words.slice(start, start + PASSAGE_WORDS)).size
    if (variety > best.variety) best = { start, variety }
  }
  return best.start
}

/** @type {(text: string) => import('./judge/reference.mjs').Summary} */
export function summarise(text) {
  return {
    words: wordsOf(text).length,
    distinct: tally(wordsOf(text)).length,
    commonest: commonest(wordsOf(text)),
    medianLength: medianLength(wordsOf(text)),
    richestPassage: richestPassage(wordsOf(text)),
  }
}
