// node evaluate.mjs [FOLDER]: times summarise.mjs on the cases in a folder, and scores it only if every answer is right.
import { readFileSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { readCases } from './judge/cases.mjs'
import { timedRun } from './judge/timed-run.mjs'

try {
  const folder = process.argv[2] ?? 'cases'
  const cases = readCases(folder)
  if (cases.length === 0) throw new Error(`${folder}/ holds no cases. \`node prepare.mjs\` makes cases/ and holdout/.`)

  const texts = cases.map(({ text }) => text)
  const { answers, milliseconds } = await timedRun(readFileSync('summarise.mjs', 'utf8'), texts)

  for (const [index, { name, expected }] of cases.entries()) {
    if (isDeepStrictEqual(answers[index], expected)) continue
    const got = JSON.stringify(answers[index] ?? null).slice(0, 500)
    throw new Error(`Wrong answer for ${folder}/${name}.\nExpected ${JSON.stringify(expected)}\nGot      ${got}`)
  }
  console.log(`METRIC milliseconds=${milliseconds.toFixed(2)}`)
} catch (error) {
  console.error(error.message)
  process.exitCode = 1
}
