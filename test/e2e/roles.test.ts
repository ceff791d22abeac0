import { expect, test } from 'vitest'
import { claimRun } from '../../activities/campaign/claim.ts'
import { rolesOf } from '../../core/config/roles.ts'
import { useSharedInstallation } from '../support/installation.ts'

const pawl = useSharedInstallation()

const files = { 'critic.md': 'Find fault.\n' }
const critic = (when, keys) => ({ prompt: 'critic.md', triggers: when ? [{ kind: 'sql', when }] : [], ...keys })
const ON_SEEDS = { triggers: [{ kind: 'seed' }] }
const KEEP_BRIEF = 'cat "$PAWL_BRIEF" > "workspace/$PAWL_ACTOR.md"'
const DEVELOP = `pawl idea develop "$(sed -n 's/^seed \\([0-9]*\\),.*/\\1/p' "$PAWL_BRIEF")" --plan grown.sh`
const briefOf = (project, { kind, id }) => project.read(`workspace/${kind}#${id}.md`)
const agents = async (project) =>
  (await project.rows('workers')).map(({ kind, mode, ending }) => `${kind} ${mode} ${ending}`)

test('a user’s role starts after a keep and files a seed, which research develops and a worker runs', async () => {
  const when = "SELECT id FROM candidates WHERE project_id = :project AND verdict = 'keep' AND created_at > :since"
  const config = { roles: { critic: critic(when), research: ON_SEEDS }, stop: { max_runs: 2 } }
  const project = await pawl.project({ files, config }).init()
  project.sweeper('critic', `${KEEP_BRIEF}; cp points/a workspace/seen; pawl idea seed 'Raise b too'`)
  project.sweeper('research', DEVELOP)
  project.write({ 'workspace/grown.sh': 'gain b 7' })
  await project.idea('gain a 5')
  await project.finish()

  const workers = await project.rows('workers')
  expect(workers.slice(0, 4).map(({ kind }) => kind)).toEqual(['worker', 'critic', 'research', 'worker'])
  expect(briefOf(project, workers[1])).toContain(when)
  expect(project.read('workspace/seen')).toBe('5\n')
  expect((await project.rows('ideas'))[1]).toMatchObject({ created_by: `critic#${workers[1].id}`, status: 'done' })
  expect(project.headFile('points/b')).toBe('7')
})

test('a scout files a seed and a technique, but no idea, and research then weighs the seed', async () => {
  const research = { triggers: [{ kind: 'seed' }, { kind: 'scout' }], scout: { interval: 3600 } }
  const project = await pawl.project({ config: { roles: { research }, stop: { max_runs: 1 } } }).init()
  const scout = `
    pawl idea add 'Unweighed'
    pawl idea seed 'Raise b' --provenance https://github.com/ada/b
    pawl sql "INSERT INTO techniques (title, mechanism) VALUES ('Raising', 'Adds')"`
  project.sweeper('research', `if grep -q '^You scout' "$PAWL_BRIEF"; then ${scout}; else ${DEVELOP}; fi`)
  project.write({ 'workspace/grown.sh': 'gain b 7' })
  await project.finish()

  expect(await agents(project)).toEqual([
    'research scout finished',
    'research routine finished',
    'worker routine finished',
  ])
  expect(await project.rows('ideas')).toMatchObject([{ title: 'Raise b', status: 'done' }])
  expect(await project.rows('techniques')).toMatchObject([{ title: 'Raising' }])
})

test('the watchdog is told of a failed run, and its closing report reaches the inbox', async () => {
  const project = await pawl.project({ config: { roles: { watchdog: {} } } }).init()
  const report = "echo 'Nothing was gained.' | pawl comment - --kind finding --priority 2"
  project.sweeper('watchdog', `${KEEP_BRIEF}; if grep -q 'closing report' "$PAWL_BRIEF"; then ${report}; fi`)
  await project.idea('echo 2 > points/a; echo Out of memory >&2; exit 3', { max_runs: 1 })
  await project.finish()

  expect(await agents(project)).toEqual([
    'worker routine failed',
    'watchdog incidents finished',
    'watchdog closing finished',
  ])
  const [worker, investigator, reporter] = await project.rows('workers')
  expect(briefOf(project, investigator)).toMatch(new RegExp(`failed: worker#${worker.id} .*Out of memory`))
  expect(briefOf(project, reporter)).not.toContain('## Incidents')
  const [first] = await project.json(['inbox'])
  expect(first).toMatchObject({ author: `watchdog#${reporter.id}`, body: 'Nothing was gained.' })
})

test('a dropped role takes its queued run with it, at no cost to the idea', async () => {
  const project = await pawl.project({ config: { roles: { tuner: { runs: true } } } }).init()
  const id = await project.idea('gain a 5', { max_runs: 1 })
  // Claimed before the campaign runs, which keeps it queued.
  const row = await project.row()
  await claimRun(pawl.db(), row, { role: rolesOf(row.config)[0], idea: { id, pinned: false }, harness: 'script' })
  project.configure({})
  await project.init()
  await project.finish()

  expect(await project.rows('runs')).toMatchObject([
    { role: 'tuner', status: 'failed', counts: false, error: expect.stringContaining('no longer in the config') },
    { role: 'worker', status: 'succeeded', attempt: 1 },
  ])
})

test('agents that keep asking for agents come to an end, and workdir = "project" is the checkout', async () => {
  const project = await pawl
    .project({ files, config: { roles: { critic: critic(null, { workdir: 'project' }) } } })
    .init()
  project.sweeper('critic', 'pwd -P > workspace/folder; pawl launch critic 2> workspace/refusal; true')
  await pawl.sql("INSERT INTO workers (kind, project_id) VALUES ('critic', $1)", project.id)
  await project.finish()

  expect(await agents(project)).toEqual(Array(3).fill('critic routine finished'))
  expect(project.read('workspace/refusal')).toContain('in a chain of 2 at most')
  expect(project.read('workspace/folder')).toBe(`${project.root}\n`)
})

test('init refuses every bad query at once, with its position and cause', async () => {
  const triggers = ['DELETE FROM ideas', 'SELECT 1; SELECT 2'].map((when) => ({ kind: 'sql', when }))
  const project = pawl.project({
    config: { roles: { watchdog: { triggers }, worker: { takes: "true AND famly = 'a'" } } },
  })
  const { exitCode, stderr } = await project.attempt(['init'])

  expect(exitCode).toBe(1)
  expect(stderr).toContain('roles.watchdog.triggers[0].when, at position 1: DELETE writes')
  expect(stderr).toContain('roles.watchdog.triggers[1].when, at position 11: a second statement')
  expect(stderr).toContain('roles.worker.takes, at position 10: column "famly" does not exist')
  expect(await pawl.sql('SELECT FROM projects WHERE name = $1', project.name)).toEqual([])
})

test('queries that fail or time out later raise one escalation each, and stop nothing else', async () => {
  const roles = {
    tuner: { runs: true, takes: '1 / (priority - 2) = 1' },
    critic: critic('SELECT pg_sleep(60) FROM runs WHERE project_id = :project'),
    worker: { max_concurrent: 1 },
  }
  const project = await pawl.project({ files, config: { roles } }).init()
  for (const file of ['a', 'b']) await project.idea(`gain ${file} 5`)
  await project.finish()

  expect(await agents(project)).toEqual(Array(2).fill('worker routine finished'))
  expect((await project.rows('comments', "kind = 'escalation'")).map(({ body }) => body.split('\n')[0])).toEqual([
    'roles.tuner.takes: division by zero.',
    'roles.critic.triggers[0].when: it took more than 3 s.',
  ])
})
