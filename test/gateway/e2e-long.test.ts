import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { identify } from '../../adapters/processes/identity.ts'
import { freePort } from '../intake/support.ts'
import { useVisitor } from '../page/visitor.ts'
import { useInstallation } from '../support/installation.ts'
import { DUMMY_KEY, realCliEnvironment } from '../support/real-clis.ts'
import { scratch } from '../support/scratch.ts'
import { startScriptedModel } from '../support/scripted-model.ts'
import { eventually, tasksProject } from '../support/tasks.ts'
import { historiesOf, temporalOf } from '../tasks/kill-support.ts'

const pawl = useInstallation()
const visit = useVisitor(pawl)

const KEYS = { ACME_KEY: 'key-at-acme-5f1c9e', OPEN_KEY: 'key-at-open-77b2d0' }

/** Two providers, of which acme is approved for private data. The user's own logins lead to a third model. */
async function providers(script) {
  const [acme, open, own] = await Promise.all([script, script, []].map((steps) => startScriptedModel(steps)))
  onTestFinished(() => Promise.all([acme, open, own].map((model) => model.stop())))
  const config = {
    sandbox: 'required',
    providers: {
      acme: { protocol: 'anthropic', url: acme.url, key_env: 'ACME_KEY', internal: true },
      open: { protocol: 'openai', url: open.url, key_env: 'OPEN_KEY' },
    },
    aliases: {
      large: { provider: 'acme', model: 'acme-large' },
      small: { provider: 'acme', model: 'acme-small' },
      cheap: { provider: 'open', model: 'open-cheap' },
    },
  }
  return { acme, open, own, config, env: { ...realCliEnvironment(own.url, scratch()), ...KEYS } }
}

const profiles = (dataClass, models) =>
  Object.fromEntries(Object.entries(models).map(([role, aliases]) => [role, { [dataClass]: { models: aliases } }]))

/** pi's shell tool has one name on both protocols. */
const shell = ({ tools }, command) =>
  tools.includes('bash') ? { tool: 'bash', input: { command } } : { shell: command }

const billed = (requests) =>
  requests.flatMap(({ usage }) => Object.values(usage ?? {})).reduce((total, count) => total + count, 0)

/** In the home, this includes Postgres's and Temporal's own files. */
function filesWith(folder, secrets) {
  const holdsOne = (path) => {
    try {
      const content = readFileSync(path)
      return secrets.some((secret) => content.includes(secret))
    } catch (error) {
      if (error.code !== 'ENOENT') throw error
    }
  }
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter(holdsOne)
    .map((path) => relative(folder, path))
}

async function ledgerText() {
  const tables = await pawl.sql("SELECT oid::regclass::text AS name FROM pg_class WHERE relkind = 'r' AND oid > 16383")
  const rows = await Promise.all(tables.map(({ name }) => pawl.sql(`SELECT t::text FROM ${name} t`)))
  return JSON.stringify(rows)
}

test('the real CLIs finish their runs through the gateway and a kill of the daemon, and never hold a key', async () => {
  const agents = [
    { name: 'claude', harness: 'claude', at: 'acme' },
    { name: 'codex', harness: 'codex', at: 'open' },
    { name: 'messages', harness: 'pi', at: 'acme' },
    { name: 'chat', harness: 'pi', at: 'open' },
  ]
  const keys = Object.values(KEYS)
  const ofOtherProjects = filesWith(pawl.home.root, keys)
  const nameIn = ({ text }) => /Plan: agent-(\w+)/.exec(text)?.[1]
  const models = await providers((request) => {
    const name = nameIn(request)
    const look = `env > workspace/${name}.env; cat ~/.claude/* ~/.codex/* ~/.pi/agent/* > workspace/${name}.logins`
    const wait = 'echo >> workspace/waiting; until [ -e workspace/go ]; do sleep 0.1; done; echo >> workspace/calling'
    const gain = `echo 10 > points/${name} && git add -A && git commit -m "Add ${name}"`
    return [shell(request, `${look}; ${wait}`), shell(request, gain)]
  })
  const { acme, open, own, config, env } = models
  const project = pawl.project({
    env,
    config: {
      ...config,
      harnesses: ['claude', 'codex', 'pi'],
      roles: { chat: { runs: true, takes: "title = 'chat'", harnesses: ['pi'] }, worker: { takes: "title <> 'chat'" } },
      profiles: profiles('public', { worker: ['large', 'cheap'], chat: ['cheap'] }),
    },
  })
  await project.init()
  for (const { name, harness } of agents) await project.idea('', { harness, title: name, plan: `agent-${name}` })
  const { all: printed } = await project.attempt(['run', '--detach'])
  expect(printed).toContain('Who pays for claude: the key in ACME_KEY, through the gateway')
  expect(printed).toContain('Who pays for codex: the key in OPEN_KEY, through the gateway')

  await project.reached('waiting', agents.length)
  const daemon = pawl.killDaemon()
  await expect.poll(() => identify(daemon)).toBeUndefined()
  // Their next calls find no gateway.
  project.open('go')
  await project.reached('calling', agents.length)
  await pawl.pawl(['up'])
  await project.stopped()

  const workers = await pawl.sql(
    'SELECT w.*, i.title FROM workers w JOIN runs r ON r.id = w.run_id JOIN ideas i ON i.id = r.idea_id WHERE w.project_id = $1',
    project.id,
  )
  expect(workers).toHaveLength(agents.length)
  const tokens = []
  for (const { name, at } of agents) {
    const calls = models[at].requests.filter((request) => nameIn(request) === name)
    expect(calls.length).toBeGreaterThanOrEqual(3)
    const usage = { total: billed(calls) }
    expect(workers.find(({ title }) => title === name)).toMatchObject({ ending: 'finished', error: null, usage })
    expect(project.headFile(`points/${name}`)).toBe('10')
    expect(project.read(`workspace/${name}.logins`)).toBe('')
    tokens.push(/^PAWL_GATEWAY_TOKEN=(.{16,})$/m.exec(project.read(`workspace/${name}.env`))[1])
  }
  const { spent } = (await project.json(['status'])).projects[0]
  expect(spent.tokens).toBe(acme.usage().total + open.usage().total)
  expect(own.requests).toEqual([])
  for (const { headers, model } of acme.requests)
    expect([headers['x-api-key'], model]).toEqual([KEYS.ACME_KEY, 'acme-large'])
  for (const { headers, model } of open.requests)
    expect([headers.authorization, model]).toEqual([`Bearer ${KEYS.OPEN_KEY}`, 'open-cheap'])

  const found = (secrets, text) => secrets.filter((secret) => text.includes(secret))
  expect(found([...tokens, DUMMY_KEY], JSON.stringify([acme.requests, open.requests]))).toEqual([])
  expect(filesWith(project.root, [...keys, DUMMY_KEY])).toEqual([])
  const added = filesWith(pawl.home.root, keys).filter((file) => !ofOtherProjects.includes(file))
  expect(added).toEqual([expect.stringMatching(/^private\/environments\//)])
  expect(filesWith(pawl.home.root, tokens)).toEqual([])
  for (const record of [await ledgerText(), await historiesOf(await temporalOf(pawl), project)]) {
    expect(record).toContain(project.name)
    expect(found([...keys, ...tokens], record)).toEqual([])
  }
}, 240_000)

/** `call MODEL NAME [TOKEN]` is a script agent's own call. It notes the name and the status. */
const CALL = `call() {
  node --input-type=module -e '
    const [model, content, token = process.env.PAWL_GATEWAY_TOKEN] = process.argv.slice(1)
    const body = JSON.stringify({ model, max_tokens: 9, stream: true, messages: [{ role: "user", content }] })
    const headers = { "x-api-key": token, "content-type": "application/json" }
    const answer = await fetch(process.env.PAWL_GATEWAY_URL + "/v1/messages", { method: "POST", headers, body })
    await answer.text()
    console.log(content + " " + answer.status)' -- "$@" >&2
}`

test('in an internal task, each agent is pinned to its own alias while it runs, and to the budget', async () => {
  const { acme, open, config, env } = await providers([])
  const models = { 'task-implementer': ['large'], 'task-judge': ['small'], 'task-reviewer': ['small'] }
  const classes = { judged: { mode: 'live', roles: ['judge'] }, tight: { max_tokens: 2000 } }
  const project = await tasksProject(pawl, {
    env,
    config: { ...config, profiles: profiles('internal', models), tasks: { data_class: 'internal', classes } },
  }).init()
  const add = (title, ...flags) => ['task', 'add', title, '--class', title, ...flags]

  const refused = await project.attempt(add('judged', '--model', 'cheap'))
  expect(refused).toMatchObject({ exitCode: 1, all: expect.stringContaining('not approved for private data') })
  expect(await project.rows('tasks')).toMatchObject([{ phase: 'Rejected' }])
  expect(await project.rows('workers')).toEqual([])

  project.scripts('judged', {
    implementer: `${CALL}; call acme-large own; call acme-small other; call open-cheap public
      put src/judged "$PAWL_GATEWAY_TOKEN"`,
    judge: `${CALL}; call acme-small judge; call acme-large judge-other; call acme-large ended "$(cat src/judged)"
      echo '{"verdict": "met", "summary": "It is done."}'`,
  })
  const judged = project.task((await project.json(add('judged'))).id)
  await judged.ends('Done')
  const logs = (await judged.rows('workers')).map(({ log_dir }) => readFileSync(join(log_dir, 'stderr.log'), 'utf8'))
  const calls = logs.join('').trim().split('\n')
  expect(calls).toEqual(['own 200', 'other 403', 'public 403', 'judge 200', 'judge-other 403', 'ended 401'])
  expect((await project.json(['task', 'status', judged.id])).spent.tokens).toBe(acme.usage().total)

  // Each call is about 1,400 tokens, so the second passes the limit.
  project.scripts('tight', { implementer: `${CALL}; for n in 1 2 3 4; do call acme-large call-$n; done; sleep 9999` })
  const tight = project.task((await project.json(add('tight'))).id)
  expect((await tight.reaches('Escalated')).reason).toContain("The task's budget is used up")
  const usage = { total: billed(acme.requests.slice(2)) }
  expect(await tight.rows('workers')).toMatchObject([{ ending: 'cancelled', usage }])

  const seen = acme.requests.map(({ model, body }) => `${model} ${body.messages[0].content}`)
  expect(seen).toEqual(['acme-large own', 'acme-small judge', 'acme-large call-1', 'acme-large call-2'])
  expect(open.requests).toEqual([])
})

test('an alert is investigated at the internal provider, and its draft is private until it is published', async () => {
  const draft = { title: 'Rotate the logs', body: 'They fill the disk.' }
  const { acme, open, own, config, env } = await providers([
    { shell: `echo '${JSON.stringify(draft)}' | pawl task result -` },
  ])
  const port = await freePort()
  const project = await tasksProject(pawl, {
    env: { ...env, ALERT_TOKEN: 'the-alert-token' },
    config: {
      ...config,
      roles: { 'task-triager': { harnesses: ['claude'] } },
      profiles: profiles('internal', { 'task-triager': ['small'] }),
      tasks: { listen: { port, alert_token_env: 'ALERT_TOKEN' } },
    },
  }).init()
  await project.pawl(['run', '--detach'])

  const body = JSON.stringify({ title: 'DiskFull', body: 'On the host db-7', id: 'a' })
  const post = { method: 'POST', headers: { authorization: 'Bearer the-alert-token' }, body }
  const { tasks } = await eventually(async () => (await fetch(`http://127.0.0.1:${port}/alerts`, post)).json())
  const alert = project.task(tasks[0].id)
  await alert.matches({ phase: 'Escalated', reason: expect.stringContaining('private until') })
  expect(await alert.rows('workers')).toMatchObject([{ kind: 'task-triager', ending: 'finished', usage: acme.usage() }])
  expect(acme.requests[0]).toMatchObject({ model: 'acme-small', text: expect.stringContaining('db-7') })
  expect(acme.requests[0].tools.filter((tool) => /^Web/.test(tool))).toEqual([])
  expect(await project.rows('tasks')).toHaveLength(1)

  // The page's button runs `pawl task publish`.
  const visitor = await visit()
  await visitor.visit(`/tasks/${alert.id}`)
  await visitor.shows(draft.body)
  await visitor.press('Publish the draft')
  expect(await project.rows('tasks', "source = 'draft'")).toMatchObject([draft])
  expect([...open.requests, ...own.requests]).toEqual([])
})
