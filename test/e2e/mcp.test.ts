import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { useSharedInstallation } from '../support/installation.ts'
import { realCliEnvironment } from '../support/real-clis.ts'
import { scratch } from '../support/scratch.ts'
import { startScriptedModel } from '../support/scripted-model.ts'

const pawl = useSharedInstallation()

const command = ['node', fileURLToPath(new URL('../support/mcp-server.js', import.meta.url))]

test('Claude Code and Codex each call the MCP server of their role, and get no other', async () => {
  const model = await startScriptedModel(({ harness }) => [
    { mcp: { server: `for_${harness}`, tool: 'greet', input: { name: harness } } },
    { shell: 'echo "key=[$SPARE_KEY]"' },
  ])
  onTestFinished(() => model.stop())
  const harnesses = ['claude', 'codex']
  const role = (harness) => ({ prompt: 'ask.md', triggers: [], harnesses: [harness], mcp: [`for_${harness}`] })
  const greeter = { command, env: ['GREETING'] }
  const project = pawl.project({
    files: { 'ask.md': 'Ask the server.\n' },
    env: { ...realCliEnvironment(model.url, scratch()), GREETING: 'Good morning', SPARE_KEY: 'for-nobody' },
    config: {
      roles: { claude: role('claude'), codex: role('codex') },
      mcp: { for_claude: greeter, for_codex: greeter, spare: { command, env: ['SPARE_KEY'] } },
    },
  })
  await project.init()
  for (const kind of harnesses)
    await pawl.sql('INSERT INTO workers (kind, project_id) VALUES ($1, $2)', kind, project.id)
  await project.finish()

  expect(await project.rows('workers')).toMatchObject(harnesses.map((harness) => ({ harness, ending: 'finished' })))
  for (const harness of harnesses) {
    const requests = model.requests.filter((request) => request.harness === harness)
    // Claude Code names them in a message, and not in its list of tools.
    const offered = requests.flatMap(({ text }) => text.match(/mcp__\w+?(?=__|\W)/g) ?? [])
    expect(new Set(offered)).toEqual(new Set([`mcp__for_${harness}`]))
    expect(requests.at(-1).text.match(/Good morning, \w+|key=\[[\w-]*\]/g)).toEqual([
      `Good morning, ${harness}`,
      'key=[]',
    ])
  }
})
