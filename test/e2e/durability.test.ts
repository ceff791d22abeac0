import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { listFolder, readText } from '../../activities/files.ts'
import { descendantsOf } from '../../activities/processes/descendants.ts'
import { identify } from '../../activities/processes/identity.ts'
import { isRunning } from '../../activities/processes/job.ts'
import { useInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

const pawl = useInstallation()

const lines = (path) => (readText(path) ?? '').split('\n').filter(Boolean)
const pidsAt = (project, mark) => lines(join(project.root, 'workspace', mark)).map(Number)
const processesOf = async (project) => descendantsOf((await project.rows('workers'))[0].log_dir)
const outcomes = async (project) => (await project.rows('runs')).map(({ status, counts }) => `${status} ${counts}`)

/** Its evaluations of a commit with points/slow note their pid, which no sandbox allows, and wait to be let through. */
async function projectWithSlowEvaluations() {
  const gates = scratch()
  const wait = `echo $$ >> ${gates}/slow; until [ -e ${gates}/go ]; do sleep 0.05; done`
  const evaluate = `if [ -e points/slow ]; then ${wait}; fi; echo COST usd=1; sh evaluate.sh`
  const project = await pawl.project({ config: { evaluate, max_evaluations: 2, sandbox: 'off' } }).init()
  return {
    project,
    evaluations: () => lines(join(gates, 'slow')).map(Number),
    letThrough: () => writeFileSync(join(gates, 'go'), ''),
  }
}

afterEach(async () => {
  const { runs, worktrees, evaluations } = pawl.home
  const jobs = listFolder(runs).map((id) => join(runs, id))
  await expect.poll(() => jobs.filter(isRunning)).toEqual([])
  expect(jobs.flatMap((job) => descendantsOf(job))).toEqual([])
  expect(await pawl.sql("SELECT rolname FROM pg_roles WHERE rolname ~ '_agent_\\d+$'")).toEqual([])
  expect(readdirSync(worktrees, { recursive: true }).filter((path) => path.endsWith('/lease'))).toEqual([])
  expect(listFolder(evaluations)).toEqual([])
})

test.each([
  [
    'kill -9 of the daemon',
    async (pid) => {
      process.kill(pid, 'SIGKILL')
      await expect.poll(() => identify(pid)).toBeUndefined()
    },
    'up',
  ],
  ['a restart', () => {}, 'restart'],
])('after %s the same agents and the same evaluation finish, and each is counted once', async (_, disturb, command) => {
  const { project, evaluations, letThrough } = await projectWithSlowEvaluations()
  await project.idea('gain slow -1')
  await project.idea('reach working; wait_for go; pawl comment "Still here"; gain a 5; reach done')
  await project.idea('gain b -2; reach committed; wait_for meanwhile')
  await project.start()
  await Promise.all([project.reached('working'), project.reached('committed')])
  await expect.poll(evaluations).toHaveLength(1)

  const daemon = pawl.daemonPid()
  await disturb(daemon)
  project.open('meanwhile')
  await pawl.pawl([command])
  expect(pawl.daemonPid()).not.toBe(daemon)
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
})

test('an agent in the sandbox outlives kill -9 of the daemon too', async () => {
  const project = await pawl.project({ config: { sandbox: 'required' } }).init()
  await project.idea('reach working; wait_for go; gain a 5')
  await project.start()
  await project.reached('working')
  const [bubblewrap] = await processesOf(project)
  const daemon = pawl.daemonPid()
  process.kill(daemon, 'SIGKILL')
  await expect.poll(() => identify(daemon)).toBeUndefined()
  await pawl.pawl(['up'])
  expect(await processesOf(project)).toContain(bubblewrap)
  project.open('go')
  await project.stopped()

  expect(pidsAt(project, 'working')).toHaveLength(1)
  expect((await project.measurements()).map(({ metrics }) => metrics.score)).toEqual([1, 6])
})

test('down ends agents and evaluations and blames no one, and up goes on from what they left', async () => {
  const { project, evaluations, letThrough } = await projectWithSlowEvaluations()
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
  expect((await project.measurements()).map(({ metrics }) => metrics.score).sort()).toEqual([0, 1, 2, 7])
  expect(project.headFile('points/half')).toBe('2')
})

test('stop --kill ends the agents now, their runs do not count, and their commits are still judged', async () => {
  const project = await pawl.project().init()
  await project.idea('gain a 1; sleep 9999 & reach working; wait')
  await project.start()
  await project.reached('working')
  const processes = await processesOf(project)
  expect(processes.length).toBeGreaterThanOrEqual(2)
  await project.pawl(['stop', '--kill'])
  expect(processes.filter(identify)).toEqual([])

  expect((await project.stopped()).stop_cause).toBe('killed')
  expect(await outcomes(project)).toEqual(['failed false'])
  expect(await project.rows('ideas')).toMatchObject([{ status: 'ready' }])
  expect(project.headFile('points/a')).toBe('1')
})

test('a step that keeps failing is escalated, and goes through once its cause is mended', async () => {
  const project = await pawl.project().init()
  const lock = join(project.root, '.git/refs/pawl', project.name, 'head.lock')
  writeFileSync(lock, '')
  await project.idea('gain a 5')
  await project.start()
  const escalations = () => project.rows('comments', "kind = 'escalation'")
  await expect.poll(escalations).toMatchObject([{ body: expect.stringContaining('head.lock') }])
  expect((await project.rows('candidates'))[1].verdict).toBe('pending')

  rmSync(lock)
  await project.stopped()
  expect(project.headFile('points/a')).toBe('5')
  expect(await project.measurements()).toHaveLength(2)
})
