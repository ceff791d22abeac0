import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** @typedef {{ name: string, text: string, expected: import('./reference.mjs').Summary }} Case */

/** @type {(folder: string) => Case[]} in a fixed order; none if the folder is missing */
export function readCases(folder) {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith('.json')) : []
  return files.sort().map((file) => ({ name: file, ...JSON.parse(readFileSync(join(folder, file), 'utf8')) }))
}

/** @type {(folder: string, cases: Case[]) => void} */
export function writeCases(folder, cases) {
  mkdirSync(folder, { recursive: true })
  for (const { name, text, expected } of cases) {
    writeFileSync(join(folder, `${name}.json`), `${JSON.stringify({ expected, text }, null, 2)}\n`)
  }
}
