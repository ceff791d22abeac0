import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import { afterEach, expect, onTestFinished, test } from 'vitest'
import { areRegistered } from '../../activities/search-attributes.ts'
import { listFolder, readText } from '../../adapters/files/files.ts'
import { descendantsOf } from '../../adapters/processes/descendants.ts'
import { identify } from '../../adapters/processes/identity.ts'
import { readLeftovers } from '../../bench/chaos/evidence.ts'
import { RUN_ATTRIBUTES } from '../../core/temporal-names.ts'
import { withLock } from '../../worker/stack/lock.ts'
import { recordedServer } from '../../worker/stack/server-record.ts'
import { runningTemporal } from '../../worker/stack/temporal.ts'
import { gitWithTraps } from '../support/git-traps.ts'
import { useInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

const pawl = useInstallation()
const traps = gitWithTraps(pawl.env)

const lines = (path) => (readText(path) ?? '').split('\n').filter(Boolean)
const pidsAt = (project, mark) => lines(join(project.root, 'workspace', mark)).map(Number)
const outcomes = async (project) => (await project.rows('runs')).map(({ status, counts }) => `${status} ${counts}`)
const scores = async (project) => (await project.measurements()).map(({ metrics }) => metrics.score).sort()
const leftovers = () => readLeftovers(pawl, pawl.home)

async function kill(pid) {
  process.kill(pid, 'SIGKILL')
  await expect.poll(() => identify(pid)).toBeUndefined()
}

async function killDaemon() {
  const pid = pawl.killDaemon()
  await expect.poll(() => identify(pid)).toBeUndefined()
  return pid
}

async function temporal() {
  const connection = await Connection.connect((await runningTemporal(pawl.home)).connection)
  onTestFinished(() => connection.close())
  return new Client({ connection })
}

/** What the Web UI's buttons do. It waits until another execution has taken the workflow's place. */
async function endAndAwaitSuccessor(client, how, workflowId) {
  const latest = () => client.workflow.getHandle(workflowId).describe()
  const { runId } = await latest()
  await client.workflow.getHandle(workflowId, runId)[how]()
  await expect.poll(async () => (await latest()).runId, { message: `${how} ${workflowId}` }).not.toBe(runId)
}

/** Its evaluations of files with points/slow note their pid, which no sandbox allows, and wait to be let through. */
function projectWithSlowEvaluations({ files, config } = {}) {
  const gates = scratch()
  const wait = `echo $$ >> ${gates}/slow; until [ -e ${gates}/go ]; do sleep 0.05; done`
  const evaluate = `if [ -e points/slow ]; then ${wait}; fi; echo COST usd=1; sh evaluate.sh`
  return {
    project: pawl.project({ files, config: { evaluate, max_evaluations: 2, sandbox: 'off', ...config } }),
    evaluations: () => lines(join(gates, 'slow')).map(Number),
    letThrough: () => writeFileSync(join(gates, 'go'), ''),
  }
}

afterEach(async () => {
  await expect.poll(leftovers).toEqual({ processes: [], leases: [], logins: [] })
})

test('after kill -9 and a restart the same agents and the same evaluation finish, and each is counted once', async () => {
  const { project, evaluations, letThrough } = projectWithSlowEvaluations()
  await project.init()
  await project.idea('gain slow -1')
  await project.idea('reach working; wait_for go; pawl comment "Still here"; gain a 5; reach done')
  await project.idea('gain b -2; reach committed; wait_for meanwhile')
  await project.start()
  await Promise.all([project.reached('working'), project.reached('committed')])
  await expect.poll(evaluations).toHaveLength(1)
  // The check after each test has something to find.
  expect(Object.values(await leftovers()).map((found) => found.length > 0)).toEqual([true, true, true])

  const client = await temporal()
  const attempt = async () =>
    (await client.workflow.getHandle(`${project.name}/run-2`).describe()).raw.pendingActivities[0]
  await killDaemon()
  project.open('meanwhile')
  await pawl.pawl(['up'])
  const second = pawl.daemonPid()
  await expect.poll(attempt).toMatchObject({ lastWorkerIdentity: expect.stringMatching(`^${second}@`), attempt: 2 })
  await pawl.pawl(['restart'])
  expect(pawl.daemonPid()).not.toBe(second)
  project.open('go')
  await project.reached('done')
  letThrough()
  await project.stopped()

  expect(pidsAt(project, 'done')).toEqual(pidsAt(project, 'working'))
  expect([pidsAt(project, 'done').length, pidsAt(project, 'committed').length, evaluations().length]).toEqual([1, 1, 1])
  expect(await outcomes(project)).toEqual(Array(3).fill('succeeded true'))
  const measured = (await project.measurements()).map(({ metrics, usd }) => `${metrics.score} $${usd}`)
  expect(measured.sort()).toEqual(['-1 $1', '0 $1', '1 $1', '6 $1'])
  expect(await project.rows('comments', "body = 'Still here'")).toHaveLength(1)
  expect(project.headFile('points/a')).toBe('5')
  expect(listFolder(pawl.home.evaluations)).toEqual([])
})

test('kill -9 between a commit’s ref and its row, between the head’s ref and its row, and during a merge', async () => {
  const project = await pawl.project({ config: { sandbox: 'required' } }).init()
  const baseline = (await project.row()).head_id
  await project.idea('reach started; wait_for first; gain a 5')
  await project.idea('reach started; wait_for second; gain b 2')
  await project.start()
  await project.reached('started', 2)
  async function killAt(trap, check, next) {
    await traps.sprung(trap)
    const daemon = await killDaemon()
    await check()
    // The held git command is in the process group that the next daemon waits for.
    expect(descendantsOf(pawl.home.root, daemon)).not.toEqual([])
    traps.release(trap)
    if (next) traps.set(next)
    await pawl.pawl(['up'])
  }

  traps.set('pinned')
  project.open('first')
  const candidates = async () => (await project.rows('candidates')).map((each) => `${each.origin} ${each.verdict}`)
  await killAt('pinned', async () => expect(await candidates()).toEqual(['baseline keep']), 'head')
  await killAt(
    'head',
    async () => expect([project.headFile('points/a'), (await project.row()).head_id]).toEqual(['5', baseline]),
    'merge',
  )
  await expect.poll(candidates).toContain('run keep')
  project.open('second')
  await killAt('merge', async () => expect(await candidates()).toHaveLength(3))
  await project.stopped()

  expect(pidsAt(project, 'started')).toHaveLength(2)
  expect(await candidates()).toEqual(['baseline keep', 'run keep', 'run interesting', 'merge keep'])
  expect(await outcomes(project)).toEqual(Array(2).fill('succeeded true'))
  expect(await scores(project)).toEqual([1, 6, 8])
  expect(await project.rows('heads')).toHaveLength(3)
  expect(['a', 'b'].map((name) => project.headFile(`points/${name}`))).toEqual(['5', '2'])
})

test('down ends agents and evaluations and blames no one, and up goes on from what they left', async () => {
  const { project, evaluations, letThrough } = projectWithSlowEvaluations()
  await project.init()
  await project.idea('gain slow -1')
  const script = '[ -e points/half ] || { gain a 1; echo 2 > points/half; reach working; wait_for never; }; gain b 3'
  await project.idea(script, { max_runs: 1 })
  await project.start()
  await project.reached('working')
  await expect.poll(evaluations).toHaveLength(1)

  const running = [pawl.daemonPid(), ...pidsAt(project, 'working'), ...evaluations()]
  expect(await pawl.pawl(['down'])).toContain('It ended 1 agent')
  expect(running.filter(identify)).toEqual([])
  letThrough()
  await pawl.pawl(['up'])
  await project.stopped()

  expect(await outcomes(project)).toEqual(['succeeded true', 'failed false', 'succeeded true'])
  expect((await project.rows('runs'))[2].attempt).toBe(1)
  expect(await scores(project)).toEqual([0, 1, 2, 7])
  expect(project.headFile('points/half')).toBe('2')
})

test('a terminated workflow is started again, and only a cancel or stop --kill ends an agent, at no cost', async () => {
  const { project, evaluations, letThrough } = projectWithSlowEvaluations({ config: { max_evaluations: 3 } })
  await project.init()
  const client = await temporal()
  const [{ id: sweeper }] = await pawl.sql(
    "INSERT INTO workers (kind, project_id) VALUES ('watchdog', $1) RETURNING id",
    project.id,
  )
  project.sweeper('watchdog', 'reach working; wait_for never')
  await project.idea('[ -e workspace/again ] || gain a 1; sleep 9999 & reach working; wait', { max_runs: 1 })
  await project.start()
  await project.reached('working', 2)
  const agents = await project.rows('workers')
  const [run, sweep] = [`run-${agents[1].run_id}`, `watchdog-agent-${sweeper}`].map((id) => `${project.name}/${id}`)

  // A trial, a registration and the trunk each wait for an evaluation.
  project.write({ 'points/slow': '-1\n' })
  const other = projectWithSlowEvaluations({ files: { 'points/slow': '0\n' } })
  project.git('add', 'points')
  project.git('commit', '-qm', 'Slow')
  const [trial, registered] = [project.json(['eval']), other.project.init()]
  const imported = project.json(['candidate', 'import', 'HEAD'])
  await expect.poll(() => [evaluations().length, other.evaluations().length]).toEqual([2, 1])
  const [{ id: trialId }] = await project.rows('trials')
  const [{ id: initId }] = await pawl.sql('SELECT id FROM registrations WHERE outcome IS NULL')
  const rest = ['campaign', 'trunk', `trial-${trialId}`].map((name) => `${project.name}/${name}`)
  const all = (how, ids) => Promise.all(ids.map((id) => endAndAwaitSuccessor(client, how, id)))
  await all('cancel', [...rest, `${other.project.name}/init-${initId}`])
  // The campaign's new execution is not their parent, as after a continue-as-new.
  await expect.poll(async () => (await client.workflow.getHandle(rest[0]).describe()).historyLength).toBeGreaterThan(9)
  await all('terminate', [run, sweep])
  await all('terminate', [...rest, `${other.project.name}/init-${initId}`])
  expect(pidsAt(project, 'working').filter(identify)).toHaveLength(2)
  const [status] = (await project.json(['status', '--project', project.name])).projects
  expect(status).toMatchObject({ status: 'active', agents: [{ state: 'running' }, { state: 'running' }] })

  letThrough()
  other.letThrough()
  expect((await trial).metrics).toEqual({ score: 0 })
  await Promise.all([registered, imported])
  expect(await project.rows('candidates', "origin = 'reference'")).toMatchObject([{ verdict: 'discard' }])
  project.open('again')
  await Promise.all([run, sweep].map((id) => client.workflow.getHandle(id).cancel()))
  await project.reached('working', 3)
  const processes = descendantsOf((await project.rows('workers'))[2].log_dir)
  expect(processes.length).toBeGreaterThanOrEqual(2)
  await project.pawl(['stop', '--kill'])
  expect([...processes, ...pidsAt(project, 'working')].filter(identify)).toEqual([])

  expect((await project.stopped()).stop_cause).toBe('killed')
  expect((await project.rows('workers')).map(({ ending }) => ending)).toEqual(Array(3).fill('cancelled'))
  expect(await outcomes(project)).toEqual(Array(2).fill('failed false'))
  expect(await project.rows('ideas')).toMatchObject([{ status: 'ready' }])
  expect(project.headFile('points/a')).toBe('1')
  expect([evaluations().length, other.evaluations().length]).toEqual([2, 1])
  expect(await project.rows('comments', "body LIKE '%Use `pawl pause` or `pawl stop`.'")).toHaveLength(2)
})

test('a stuck step is escalated, and the campaign goes on from the ledger when Temporal’s state is deleted', async () => {
  const project = await pawl.project({ config: { roles: { watchdog: { triggers: [{ kind: 'cron' }] } } } }).init()
  const lock = join(project.root, '.git/refs/pawl', project.name, 'head.lock')
  writeFileSync(lock, '')
  project.sweeper('watchdog', 'true')
  await project.idea('reach started; gain a 5')
  await project.idea('reach started; wait_for go; gain b 2')
  await project.start()
  const escalations = () => project.rows('comments', "kind = 'escalation'")
  await expect.poll(escalations).toMatchObject([{ body: expect.stringContaining('head.lock') }])
  expect(await project.rows('submissions')).toMatchObject([{ stage: 'trunk' }])
  const client = await temporal()
  const schedule = () => client.schedule.getHandle(`${project.name}/watchdog-cron`).describe()
  const { createdAt } = (await schedule()).info

  // The lock keeps the daemon from reviving the server before its files are gone.
  await withLock(pawl.home, 'temporal', async () => {
    await kill(recordedServer(pawl.home, 'temporal').process.pid)
    rmSync(join(pawl.home.temporal, 'temporal.db'))
  })
  await expect.poll(async () => (await schedule()).info.createdAt > createdAt).toBe(true)
  await expect.poll(() => areRegistered(client, RUN_ATTRIBUTES)).toBe(true)
  rmSync(lock)
  await expect.poll(() => project.headFile('points/a')).toBe('5')
  project.open('go')
  await expect.poll(() => outcomes(project)).toEqual(Array(2).fill('succeeded true'))
  await project.pawl(['stop', '--kill'])
  await project.stopped()

  expect(pidsAt(project, 'started')).toHaveLength(2)
  expect(await scores(project)).toEqual([1, 6, 8])
  expect(project.headFile('points/b')).toBe('2')
})

test('an evaluator that ignores TERM ends on time with its descendants, and the next commit is scored', async () => {
  const pids = join(scratch(), 'pids')
  const hang = `trap '' TERM; perl -MPOSIX -e 'setsid; sleep 9999' & echo $! $$ > ${pids}; wait`
  const evaluate = `if [ -e points/hang ]; then ${hang}; fi; sh evaluate.sh`
  const project = await pawl.project({ config: { evaluate, evaluate_timeout: 2, sandbox: 'off' } }).init()
  await project.idea('gain hang 0; rm points/hang; gain a 5')
  await project.finish()

  expect((await project.rows('candidates')).slice(1)).toMatchObject([
    { verdict: 'crash', verdict_reason: expect.stringContaining('timeout of 2 s') },
    { verdict: 'keep' },
  ])
  expect(readText(pids).trim().split(' ').map(Number).map(identify)).toEqual([undefined, undefined])
})
