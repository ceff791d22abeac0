import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { listFolder } from '../../adapters/files/files.ts'
import { shipped } from '../../adapters/files/package-root.ts'
import { runningPostgres } from '../../worker/stack/postgres.ts'
import { runningTemporal } from '../../worker/stack/temporal.ts'
import { useInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'
import { tasksProject } from '../support/tasks.ts'

const pawl = useInstallation()

/** Agents may write while it is being deleted. */
const remove = ({ root }) => rmSync(root, { recursive: true, maxRetries: 5 })
const runsOf = (project) =>
  pawl.sql(
    'SELECT ending, counts, finished_at IS NOT NULL AS closed FROM runs JOIN workers ON run_id = runs.id WHERE runs.project_id = $1 ORDER BY runs.id',
    project.id,
  )
const LOST = { ending: 'lost', counts: false, closed: true }
const escalations = async (project) => (await project.rows('comments', "kind = 'escalation'")).map(({ body }) => body)

/** Once `hang` has been called, an evaluation lasts until its repository is gone, and then crashes. */
const WAITS = {
  config: {
    link: ['gate'],
    evaluate: '[ -e gate/hang ] && while [ -e gate/hang ]; do sleep 0.05; done && exit 1; sh evaluate.sh',
  },
  files: { '.gitignore': 'gate\n', 'gate/open': '' },
}
const hang = (project) => project.write({ 'gate/hang': '' })
const isEvaluating = () =>
  readdirSync(pawl.home.evaluations).some((name) => existsSync(join(pawl.home.evaluations, name, '1', 'evaluate')))

async function inTemporal(ask) {
  const connection = await Connection.connect((await runningTemporal(pawl.home)).connection)
  return ask(new Client({ connection })).finally(() => connection.close())
}

const hasSchedule = () =>
  inTemporal(async (client) => !(await client.schedule.list()[Symbol.asyncIterator]().next()).done)

test('a repository deleted under an agent and a verdict: both runs are lost, and it can be stopped and forgotten', async () => {
  const poolsOfOthers = listFolder(pawl.home.worktrees)
  const roles = { watchdog: { triggers: [{ kind: 'cron' }] } }
  const project = await pawl.project({ ...WAITS, config: { ...WAITS.config, roles } }).init()
  const { name } = project
  hang(project)
  await project.idea('reach working; wait_for never')
  await project.idea('gain a 1')
  await project.start()
  await project.reached('working')
  await expect.poll(isEvaluating).toBe(true)
  await expect.poll(hasSchedule).toBe(true)
  expect((await pawl.attempt(['forget', name, '--yes'])).stderr).toContain(`pawl stop --kill --project ${name}`)
  remove(project)

  await expect.poll(() => runsOf(project)).toEqual([LOST, LOST])
  expect(await escalations(project)).toEqual([expect.stringContaining(`is no longer at ${project.root}`)])
  expect(await pawl.pawl(['status', name])).toContain(`pawl forget ${name}`)
  await pawl.pawl(['stop', '--kill', '--project', name])
  await project.stopped()
  expect((await project.rows('candidates')).map(({ verdict }) => verdict)).toEqual(['keep', 'pending'])

  const unasked = await pawl.attempt(['forget', name])
  expect(unasked).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('2 ideas, 2 runs, 2 candidates') })
  const gone = JSON.parse(await pawl.pawl(['forget', name, '--yes', '--json']))
  expect(gone).toMatchObject({ project: name, rows: { projects: 1, runs: 2 }, logs: { length: 2 }, refs: [] })
  expect([...gone.logs, ...gone.worktrees].filter(existsSync)).toEqual([])
  expect(readdirSync(pawl.home.worktrees)).toEqual(poolsOfOthers)
  expect(await project.row()).toBeUndefined()
  expect(await pawl.sql("SELECT FROM pg_roles WHERE rolname ~ '_agent_[0-9]+$'")).toEqual([])
  const query = `PawlProject = '${name}' AND ExecutionStatus = 'Running'`
  await expect.poll(() => inTemporal(async (client) => (await client.workflow.count(query)).count)).toBe(0)
  await expect.poll(hasSchedule).toBe(false)
})

test('a stop whose audit loses the repository ends', async () => {
  const project = await pawl
    .project({ ...WAITS, config: { ...WAITS.config, roles: { worker: { max_concurrent: 1 } } } })
    .init()
  await project.idea('gain a 1')
  await project.idea('reach working; wait_for go; exit 1', { max_runs: 1 })
  await project.start()
  await project.reached('working')
  await expect.poll(() => project.rows('submissions', 'kept')).toHaveLength(1)
  hang(project)
  await project.pawl(['stop', '--kill'])
  await expect.poll(isEvaluating).toBe(true)
  remove(project)
  await project.stopped()
  expect(await project.rows('audits')).toEqual([])
})

test('a new clone at the same path is told apart, and goes on once it has the refs', async () => {
  const project = await pawl.project({ config: { roles: { worker: { max_concurrent: 1 } } } }).init()
  const { name, root } = project
  await project.idea('gain a 1')
  await project.idea('reach working; until [ ! -e workspace/working ]; do sleep 0.05; done; exit 1')
  await project.start()
  await project.reached('working')
  // The second agent starts while the first run is still being judged, and that run must not be lost too.
  await expect.poll(async () => (await runsOf(project))[0]).toMatchObject({ closed: true })
  const [old, fresh] = [join(scratch(), 'old'), join(scratch(), 'fresh')]
  project.git('clone', '--quiet', '--no-local', root, fresh)
  renameSync(root, old)
  renameSync(fresh, root)

  await expect.poll(async () => (await runsOf(project))[1]).toEqual(LOST)
  const cause = `has none of the refs of ${name}`
  expect(await project.attempt(['init'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(cause) })
  expect(await project.attempt(['doctor'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(`problem +repository .*${cause}`),
  })
  const [{ repository_problem }] = (await project.json(['status'])).projects
  expect(repository_problem).toContain(cause)

  project.git('fetch', '--quiet', old, /git fetch OLD_COPY '(.*?)'/.exec(repository_problem)[1])
  project.write({ 'workspace/idea-2.sh': 'gain b 2' })
  await project.init()
  await project.stopped()
  expect(['a', 'b'].map((file) => project.headFile(`points/${file}`))).toEqual(['1', '2'])
  expect((await project.rows('runs', 'counts')).map(({ attempt }) => attempt)).toEqual([1, 1])

  // At a terminal it asks. The refs go, the branches stay, and the name is free.
  project.git('branch', 'mine', `refs/pawl/${name}/head`)
  const atTerminal = 'import pty, sys; pty.spawn(sys.argv[1:])'
  const argv = ['-c', atTerminal, process.execPath, shipped('bin/pawl.js'), 'forget', name]
  const answer = async (input) => (await execa('python3', argv, { env: pawl.env, extendEnv: false, input })).stdout
  expect(await answer('n\n')).toContain('Nothing was removed')
  expect(await answer('y\n')).toContain('is forgotten')
  expect(project.git('for-each-ref', '--format=%(refname)', 'refs/pawl', 'refs/heads')).toBe(
    'refs/heads/main\nrefs/heads/mine',
  )
  await project.init()
  expect(await project.rows('runs')).toEqual([])
})

test('a repository moved during a verdict goes on after init there, and its commit is judged', async () => {
  const project = await pawl.project(WAITS).init()
  hang(project)
  await project.idea('gain a 1')
  await project.start()
  await expect.poll(() => project.rows('submissions')).toHaveLength(1)
  await expect.poll(isEvaluating).toBe(true)
  const cwd = join(scratch(), 'moved')
  renameSync(project.root, cwd)
  rmSync(join(cwd, 'gate/hang'))
  await expect.poll(() => runsOf(project)).toEqual([LOST])
  expect((await pawl.attempt(['doctor'], { cwd })).stdout).toMatch(
    /problem +repository .*`pawl init` in its new folder/,
  )

  await pawl.pawl(['init'], { cwd })
  expect(await project.stopped()).toMatchObject({ path: cwd, stop_cause: 'no_ideas' })
  expect((await project.rows('candidates')).map(({ verdict }) => verdict)).toEqual(['keep', 'keep'])
  expect((await project.rows('runs')).map(({ attempt }) => attempt)).toEqual([1, 1])
})

test('a task waits for its deleted repository, and can be stopped and forgotten', async () => {
  const project = await tasksProject(pawl).init()
  await pawl.pawl(['up'])
  const task = await project.file('slow', { implementer: 'wait_for never' })
  await project.started('slow', 'implementer')
  remove(project)
  await task.matches({ phase: 'Implementing', waiting_for: expect.stringContaining('its repository') })
  await expect.poll(() => project.rows('workers')).toMatchObject([{ ending: 'lost' }])
  expect((await pawl.attempt(['forget', project.name, '--yes'])).stderr).toContain('pawl task stop --all')
  await pawl.pawl(['task', 'stop', '--all', '--project', project.name])
  await pawl.pawl(['forget', project.name, '--yes'])
  expect(await task.row()).toBeUndefined()
})

test('an idea on which the harness exits at once is parked, and the others go on', async () => {
  const project = await pawl.project({ config: { roles: { worker: { max_concurrent: 1 } } } }).init()
  const bad = await project.idea('echo "The prompt is too long" >&2; exit 1', { priority: 0 })
  await project.idea('gain a 1')
  expect(await project.finish()).toMatchObject({ stop_cause: 'no_ideas' })
  expect((await project.rows('ideas')).map(({ status }) => status)).toEqual(['parked', 'done'])
  expect(await escalations(project)).toEqual([expect.stringContaining(`pawl idea develop ${bad}`)])

  project.write({ 'workspace/idea-1.sh': 'gain b 2' })
  await project.pawl(['idea', 'develop', bad])
  await project.finish()
  expect(project.headFile('points/b')).toBe('2')
})

test('down ends everything, although one repository is deleted and another is broken', async () => {
  const projects = [await pawl.project().init(), await pawl.project().init(), await pawl.project().init()]
  const [deleted, broken, sound] = projects
  for (const project of projects) {
    await project.idea('gain a 1; reach working; wait_for never')
    await project.start()
    await project.reached('working')
  }
  remove(deleted)
  broken.write({ '.git/config': '[not a config' })
  expect(await pawl.pawl(['down'])).toContain('Pawl is down.')
  expect([pawl.daemonPid(), runningPostgres(pawl.home), await runningTemporal(pawl.home)].filter(Boolean)).toEqual([])

  await pawl.pawl(['status'])
  expect(await runsOf(deleted)).toEqual([LOST])
  expect(await runsOf(sound)).toMatchObject([{ ending: 'cancelled' }])
  expect(await runsOf(broken)).toMatchObject([{ ending: 'cancelled' }])
})
