import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { afterAll, expect, onTestFailed, onTestFinished, test } from 'vitest'
import { readText } from '../../adapters/files/files.ts'
import { homeAt } from '../../adapters/files/home.ts'
import { shipped } from '../../adapters/files/package-root.ts'
import { isAlive } from '../../adapters/processes/identity.ts'
import { fillDisk, onSmallDisk } from '../../bench/small-disk.ts'
import { runningDaemon, runningKeeper } from '../../worker/daemon-records.ts'
import { recordedServer } from '../../worker/stack/server-record.ts'
import { useInstallation } from '../support/installation.ts'
import { createProject } from '../support/project.ts'
import { scratch } from '../support/scratch.ts'

// The home is a disk that exists only in the mount namespace of `holder`. The commands run in there.
const { env, home: mountPoint } = useInstallation()
mkdirSync(mountPoint.root)
const holder = execa(...onSmallDisk(mountPoint.root, 300, ['sh', '-c', 'echo; cat']), { reject: false })
await once(holder.stdout, 'data')
const home = homeAt(`/proc/${holder.pid}/root${mountPoint.root}`)

function attempt(args, { cwd = '/' } = {}) {
  const enter = ['--target', String(holder.pid), '--user', '--mount', '--preserve-credentials']
  const command = ['env', `--chdir=${cwd}`, process.execPath, shipped('bin/pawl.js'), ...args]
  return execa('nsenter', [...enter, ...command], { env, extendEnv: false, stdin: 'ignore', all: true, reject: false })
}

async function pawl(args, options = {}) {
  const { exitCode, stdout, all } = await attempt(args, options)
  expect(exitCode, all).toBe(0)
  return stdout
}

const sql = async (text) => JSON.parse(await pawl(['sql', text, '--json']))
const log = () => readText(join(home.logs, 'daemon.log'))

function fill() {
  let makeRoom = fillDisk(home.root)
  function free() {
    makeRoom?.()
    makeRoom = undefined
  }
  onTestFinished(free)
  return free
}

afterAll(async () => {
  await attempt(['down'])
  holder.stdin.end()
  await holder
})

test('a full disk is named, costs no attempt and no candidate, and the work goes on when there is room', async () => {
  onTestFailed(() => console.error(log().slice(-6000)))
  const gates = scratch()
  const writes = `touch ${gates}/measuring; until [ -e ${gates}/go ]; do sleep 0.05; done; echo > made || exit 1`
  const evaluate = `if [ -e points/slow ]; then ${writes}; fi; sh evaluate.sh`
  const project = createProject({ env, pawl, attempt }, { config: { evaluate, min_free_mb: 30, sandbox: 'off' } })
  const scripts = [
    'gain slow 1',
    'reach working; wait_for go; gain fails 2; reach tried; wait_for end; [ -s points/fails ]',
    'reach working; wait_for go; gain gives-up 4; reach tried; wait_for end',
  ]
  const { id } = await project.json(['init'])
  for (const [index, script] of scripts.entries()) {
    project.write({ [`workspace/${index}.sh`]: script })
    await sql(
      `INSERT INTO ideas (project_id, title, plan, max_runs) VALUES (${id}, 'Idea ${index}', '${index}.sh', 1) RETURNING id`,
    )
  }
  await project.pawl(['run', '--detach'])
  await project.reached('working', 2)
  await expect.poll(() => readText(join(gates, 'measuring'))).toBe('')
  const daemon = runningDaemon(home)

  const makeRoom = fill()
  project.open('go')
  await project.reached('tried', 2)
  // A job that ends frees a little room, in which a slower agent could commit.
  project.open('end')
  writeFileSync(join(gates, 'go'), '')
  const named = `The disk of ${mountPoint.root} is full`
  expect((await project.attempt(['status'])).all).toContain(named)
  process.kill(recordedServer(home, 'postgres').process.pid, 'SIGKILL')
  await expect.poll(() => readText(join(home.private, 'disk-was-full'))).toBe('')
  expect(await project.attempt(['status'])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(named) })
  const logged = log().length
  makeRoom()

  // A command would start Postgres itself.
  await expect.poll(() => project.git('ls-tree', `refs/pawl/${project.name}/head:points`).split('\n')).toHaveLength(4)
  await expect.poll(() => sql('SELECT id FROM projects WHERE stopped_at IS NOT NULL')).toHaveLength(1)
  expect(['slow', 'fails', 'gives-up'].map((name) => project.headFile(`points/${name}`))).toEqual(['1', '2', '4'])
  expect(await sql('SELECT status FROM runs WHERE counts')).toEqual(Array(3).fill({ status: 'succeeded' }))
  expect(await sql("SELECT * FROM judgements WHERE verdict = 'crash'")).toEqual([])
  expect(await project.pawl(['inbox'])).toMatch(/The disk of .* was full from/s)
  expect(await project.json(['status'])).toMatchObject({ full_disk: null })
  expect(runningDaemon(home)).toEqual(daemon)
  expect(log().slice(logged)).toContain('An agent has ended')
})

test('a daemon that dies while the disk is full is back when there is room, and down needs none', async () => {
  await pawl(['up'])
  const first = runningDaemon(home)
  const makeRoom = fill()
  process.kill(first.pid, 'SIGKILL')
  const children = () => readText(`/proc/${runningKeeper(home).pid}/task/${runningKeeper(home).pid}/children`).trim()
  const tried = new Set([String(first.pid), ''])
  await expect.poll(() => tried.add(children()).size).toBeGreaterThan(3)
  makeRoom()
  await expect.poll(() => runningDaemon(home)?.ready).toBe(true)

  const servers = ['postgres', 'temporal'].map((name) => recordedServer(home, name).process)
  const all = [runningKeeper(home), runningDaemon(home), ...servers]
  fill()
  const { all: said } = await attempt(['down'])
  expect(all.filter(isAlive), said).toEqual([])
})
