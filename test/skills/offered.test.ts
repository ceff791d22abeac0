import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, beforeAll, test } from 'vitest'
import { realCliEnvironment } from '../support/real-clis.ts'
import { scratch } from '../support/scratch.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { installSkillsCommand, SKILLS } from './support.ts'

const ONE_TURN = { claude: ['-p'], codex: ['exec', '--skip-git-repo-check'], pi: ['-p'] }
/** An item of a Markdown list, or for pi an XML element. */
const LISTED_SKILL = /(?<=\\n- |<name>)pawl-\w+/g

const model = await startScriptedModel([{ say: 'Hello.' }])
const home = scratch()
const env = realCliEnvironment(model.url, home)
afterAll(() => model.stop())

beforeAll(async () => {
  // This user keeps each harness's settings in a folder of their own choice.
  const usualFolders = { CLAUDE_CONFIG_DIR: '.claude', CODEX_HOME: '.codex', PI_CODING_AGENT_DIR: '.pi/agent' }
  for (const [variable, usual] of Object.entries(usualFolders)) {
    env[variable] = join(home, variable.toLowerCase())
    renameSync(join(home, usual), env[variable])
  }
  await installSkillsCommand(env)
})

test.concurrent.for(Object.keys(ONE_TURN))('%s offers each skill to the model, once', async (harness, { expect }) => {
  await execa(harness, [...ONE_TURN[harness], 'Say hello'], { env, extendEnv: false, cwd: scratch(), stdin: 'ignore' })
  const { text } = model.requests.find((request) => request.harness === harness && request.tools.length > 0)
  expect(text.match(LISTED_SKILL)?.sort()).toEqual(SKILLS)
})
