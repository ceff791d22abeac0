import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installSkills, stamped } from '../../cli/skills.ts'
import { read } from '../docs/pages.ts'
import { writeFiles } from '../support/real-clis.ts'
import { scratch } from '../support/scratch.ts'
import { installSkillsCommand, SKILLS } from './support.ts'

const SETUP = '.claude/skills/pawl-setup/SKILL.md'
const CURRENT = stamped(read('skills/pawl-setup/SKILL.md'))

function user(files = {}) {
  const HOME = scratch()
  writeFiles(HOME, files)
  return {
    HOME,
    text: (file = SETUP) => readFileSync(join(HOME, file), 'utf8'),
    install: (force = false) => installSkills({ HOME }, force),
  }
}

const outcomes = (copies) => copies.map(({ outcome }) => outcome).join(' ')

test('the command names each file that it wrote, and makes nothing else in the home', async () => {
  const { HOME, text } = user()
  const { stdout, exitCode } = await installSkillsCommand({ HOME })
  expect(exitCode).toBe(0)
  for (const folder of ['.agents', '.claude'])
    for (const skill of SKILLS) expect(stdout).toMatch(RegExp(`^installed .*${HOME}/${folder}/skills/${skill}/`, 'm'))
  expect(readdirSync(HOME)).toEqual(['.agents', '.claude'])
  expect(text()).toBe(CURRENT)
})

test("it leaves another's skill alone, installs the rest and fails, until it is forced", async () => {
  const { HOME, text } = user({ [SETUP]: 'Mine' })
  const { stdout, stderr, exitCode } = await installSkillsCommand({ HOME }, '--json')
  expect(outcomes(JSON.parse(stdout))).toBe('installed installed skipped installed installed installed')
  expect(stderr).toContain(`${join(HOME, SETUP)}: Pawl did not write it. --force`)
  expect([exitCode, text()]).toEqual([1, 'Mine'])

  const forced = await installSkillsCommand({ HOME }, '--force')
  expect(forced.stdout).toContain(`${SETUP}.1.bak`)
  expect([forced.exitCode, text(), text(`${SETUP}.1.bak`)]).toEqual([0, CURRENT, 'Mine'])
})

test('an untouched copy of an older version is updated, and a current one is left', () => {
  const { install, text } = user({ [SETUP]: stamped('An older version\n') })
  expect(install()[2].outcome).toBe('updated')
  expect(text()).toBe(CURRENT)
  expect(new Set(install().map(({ outcome }) => outcome))).toEqual(new Set(['unchanged']))
})

test.each([
  ['above', CURRENT.replace('# Set', '# Please set')],
  ['below', `${CURRENT}My rule\n`],
])('an edit %s the checksum is kept', (_, edited) => {
  const { install, text } = user({ [SETUP]: edited })
  expect(install()[2]).toMatchObject({ outcome: 'skipped', reason: expect.stringContaining('edited') })
  expect(text()).toBe(edited)
})

test('forcing twice keeps both texts', () => {
  const { HOME, install, text } = user({ [SETUP]: 'Mine' })
  install(true)
  appendFileSync(join(HOME, SETUP), 'Again')
  install(true)
  expect([text(`${SETUP}.1.bak`), text(`${SETUP}.2.bak`)]).toEqual(['Mine', `${CURRENT}Again`])
})

test.each(['.codex', '.pi/agent'])('a skill in %s gets no second of its name', (folder) => {
  const { HOME, install } = user({ [`${folder}/skills/pawl-setup/SKILL.md`]: 'Mine' })
  expect(install(true)[5]).toMatchObject({ outcome: 'skipped', reason: expect.stringContaining(folder) })
  expect(existsSync(join(HOME, '.agents/skills/pawl-setup'))).toBe(false)
})

test('folders that are links to one another get one copy', () => {
  const { HOME, install } = user()
  mkdirSync(join(HOME, '.claude'))
  symlinkSync('.claude', join(HOME, '.agents'))
  expect(outcomes(install())).toBe('installed installed installed unchanged unchanged unchanged')
})

test('a folder that cannot be written does not hold up the other', () => {
  const copies = user({ '.claude': 'A file' }).install()
  expect(outcomes(copies)).toBe('skipped skipped skipped installed installed installed')
  expect(copies[0].reason).toContain('not a directory')
})
