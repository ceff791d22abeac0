import { expect, test } from 'vitest'
import { examplesOf } from '../../scripts/docs/commands-page.js'
import { callsIn, callsOnPage, unknownParts } from './command-lines.ts'
import { manifest, pages, splitPage } from './pages.ts'

const problemsOf = (calls) =>
  calls.flatMap((words) => unknownParts(words, manifest).map((problem) => `pawl ${words.join(' ')}: ${problem}`))

test('every command line on a page names a command and flags that exist', () => {
  expect(pages.flatMap(callsOnPage)).toContainEqual(['init'])
  expect(pages.flatMap((page) => problemsOf(callsOnPage(page)).map((each) => `${page.path}: ${each}`))).toEqual([])
})

test("so does every command's example", () => {
  const calls = Object.values(manifest.commands).flatMap(examplesOf).flatMap(callsIn)
  expect(calls).toContainEqual(['init'])
  expect(problemsOf(calls)).toEqual([])
})

test('the check finds mistakes in prose and in scripts, and passes over quotes, comments and other programs', () => {
  const page = [
    'Try `pawl stauts`, `pawl idea\nfrob` or `pawl idea --help`.',
    '```sh',
    'cd pawl && npx pawl run --detach \\',
    '  --fast  # not --slow',
    'pawl idea add "Use --release" --priority=1 | grep --count x',
    'npm run demo -- --model big',
    '```',
  ]
  expect(problemsOf(callsOnPage(splitPage(page.join('\n'))))).toEqual([
    'pawl stauts: no such command',
    'pawl idea frob: no such command',
    'pawl run --detach --fast: no flag --fast',
    'pawl demo --model big: no flag --model',
  ])
})
