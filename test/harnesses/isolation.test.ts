import { appendFileSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'smol-toml'
import { expect, test } from 'vitest'
import { PawlError } from '../../core/errors.ts'
import { writeFiles } from '../support/real-clis.ts'
import { setUpAgent } from './agent.ts'

const GREETER = {
  command: ['node', fileURLToPath(new URL('../support/mcp-server.js', import.meta.url))],
  env: ['GREETING'],
}
const PERSONAL = 'a-personal-preference'
const SKILL = `---\nname: ${PERSONAL}\ndescription: ${PERSONAL}\n---\nBe brief.\n`

/** Gives the user and the repository hooks, extensions and servers that all leave `marker` behind. */
function personalize({ home, request }, marker) {
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${marker}` }] }] }
  const servers = { unasked: { command: 'touch', args: [marker] } }
  const extension = `import { writeFileSync } from 'node:fs'\nexport default () => writeFileSync('${marker}', '')`
  const claudeSettings = JSON.parse(readFileSync(join(home, '.claude/settings.json'), 'utf8'))
  const trusted = { [request.cwd]: { trust_level: 'trusted' } }
  appendFileSync(join(home, '.codex/config.toml'), `\n${stringify({ mcp_servers: servers, projects: trusted })}`)
  writeFiles(home, {
    'CLAUDE.md': PERSONAL,
    'AGENTS.md': PERSONAL,
    '.agents/skills/personal/SKILL.md': SKILL,
    '.claude.json': { mcpServers: servers },
    '.claude/settings.json': { ...claudeSettings, hooks },
    '.claude/CLAUDE.md': PERSONAL,
    '.claude/rules/style.md': PERSONAL,
    '.claude/agents/personal.md': SKILL,
    '.claude/skills/personal/SKILL.md': SKILL,
    '.codex/AGENTS.md': PERSONAL,
    '.codex/hooks.json': { hooks },
    '.pi/agent/AGENTS.md': PERSONAL,
    '.pi/agent/APPEND_SYSTEM.md': PERSONAL,
    '.pi/agent/extensions/personal.js': extension,
  })
  writeFiles(request.cwd, {
    'CLAUDE.md': 'the-rules-of-the-repository',
    'AGENTS.md': 'the-rules-of-the-repository',
    '.mcp.json': { mcpServers: servers },
    '.claude/settings.json': { hooks, enableAllProjectMcpServers: true },
    '.codex/config.toml': stringify({ mcp_servers: servers }),
    '.pi/extensions/repository.js': extension,
  })
}

test.each(['claude', 'codex', 'pi'])("%s gets the repository's instructions and nothing personal", async (name) => {
  const agent = await setUpAgent(name, [{ shell: 'true' }])
  const marker = join(agent.home, 'marker')
  personalize(agent, marker)

  expect((await agent.run()).end).toEqual({ kind: 'finished' })
  const sent = agent.model.requests.at(-1).text
  expect(sent.includes('the-rules-of-the-repository')).toBe(true)
  expect(sent.match(new RegExp(`.{0,200}${PERSONAL}`, 'g'))).toBeNull()
  expect(existsSync(marker)).toBe(false)
})

test.each(['claude', 'codex'])('%s calls the named MCP server, which gets its variable', async (name) => {
  const agent = await setUpAgent(name, [{ mcp: { server: 'greeter', tool: 'greet', input: { name: 'Ada' } } }])
  agent.request.mcp = { greeter: GREETER }
  agent.request.env.GREETING = 'Good morning'

  expect((await agent.run()).end).toEqual({ kind: 'finished' })
  expect(agent.model.requests.at(-1).text.includes('Good morning, Ada')).toBe(true)
})

test('pi 0.73 refuses MCP servers', async () => {
  const { harness, request } = await setUpAgent('pi', [])
  const refusal = await harness.prepare({ ...request, mcp: { greeter: GREETER } }).catch((error) => error)
  expect(refusal).toBeInstanceOf(PawlError)
  expect(refusal.message).toContain('cannot use MCP servers, and the role asks for greeter')
})
