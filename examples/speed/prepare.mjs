// Fills cases/ and holdout/ with texts and their right answers. A folder that has cases in it is left alone.
import { randomBytes } from 'node:crypto'
import { readCases, writeCases } from './judge/cases.mjs'
import { referenceSummary } from './judge/reference.mjs'
import { textsFrom } from './judge/texts.mjs'

// The holdout's seed is stored nowhere, so its texts cannot be derived from the repository.
const SEEDS = { cases: 'visible', holdout: randomBytes(32).toString('hex') }

for (const [folder, seed] of Object.entries(SEEDS)) {
  if (readCases(folder).length > 0) {
    console.log(`${folder}/ already has cases; leaving it as it is.`)
    continue
  }
  const cases = textsFrom(seed).map(({ name, text }) => ({ name, text, expected: referenceSummary(text) }))
  writeCases(folder, cases)
  console.log(`Wrote ${cases.length} cases to ${folder}/.`)
}
