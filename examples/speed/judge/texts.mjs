import { createHash } from 'node:crypto'

const LONG_TEXTS = 4
const WORDS = 4000
const VOCABULARY = 1500
const GAPS = [' ', ' ', ' ', ' ', ' ', ', ', '. ', '\n', '-', ' 42 ']

// Quick to summarise, and easy to get wrong.
const AWKWARD = {
  empty: '',
  'no-words': '1, 2... 3_4!',
  ties: 'pear Fig apple PEAR fig Apple kiwi Kiwi',
  'property-names': 'constructor name length constructor __proto__',
  accents: 'Naïve café İstanbul 5\u212a',
  'richest-last': `${'same '.repeat(45)}end`,
}

/** @type {(seed: string) => () => number} numbers in [0, 1) that depend on the seed alone */
function randomFrom(seed) {
  let draws = 0
  return () => createHash('sha256').update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32
}

/** @type {(random: () => number) => string} made-up words, a few of them common and most of them rare */
function longText(random) {
  const below = (limit) => Math.floor(random() * limit)
  const letter = () => String.fromCharCode(97 + below(26))
  const vocabulary = Array.from({ length: VOCABULARY }, () => Array.from({ length: 2 + below(8) }, letter).join(''))
  return Array.from({ length: WORDS }, () => {
    const word = vocabulary[Math.floor(VOCABULARY * random() ** 4)]
    return (below(10) === 0 ? word.toUpperCase() : word) + GAPS[below(GAPS.length)]
  }).join('')
}

/** @type {(seed: string) => { name: string, text: string }[]} */
export function textsFrom(seed) {
  const random = randomFrom(seed)
  const long = Array.from({ length: LONG_TEXTS }, (_, index) => ({ name: `long-${index + 1}`, text: longText(random) }))
  return [...long, ...Object.entries(AWKWARD).map(([name, text]) => ({ name, text }))]
}
