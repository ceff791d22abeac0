import { findExecutable } from '../activities/agents/harnesses/executable.ts'
import { builtInHarnesses } from '../activities/agents/harnesses/index.ts'
import { withoutAgentVariables } from '../activities/agents/harnesses/inherited.ts'
import type { Home } from '../activities/home.ts'
import { checkGit } from '../activities/register/repository.ts'
import { findBubblewrap } from '../activities/sandbox/bubblewrap.ts'
import { messageOf } from '../core/errors.ts'
import { WALLS_DOWN, WALLS_UP } from '../core/sandbox.ts'
import { openClient } from '../db/connection.ts'
import { runningDaemon } from '../worker/daemon-process.ts'
import { runningPostgres } from '../worker/stack/postgres.ts'
import { clusterMajor, findPostgres, findTemporal } from '../worker/stack/programs.ts'
import { runningTemporal } from '../worker/stack/temporal.ts'

/** A note is worth knowing, and a problem stops Pawl from working. */
type Result = readonly [state: 'ok' | 'note' | 'problem', detail: string]

export interface Check {
  readonly name: string
  readonly state: Result[0]
  readonly detail: string
}

function notRunning(installed: unknown): Result {
  return installed
    ? ['ok', 'Installed, and not running. `pawl up` starts it.']
    : ['note', 'Not installed. `pawl up` installs it, or says how.']
}

async function checkPostgres(home: Home): Promise<Result> {
  const endpoint = runningPostgres(home)
  if (!endpoint) return notRunning(await findPostgres(clusterMajor(home)))
  const client = await openClient(endpoint.url, 'human')
  const { rows } = await client.query('SHOW server_version').finally(() => client.end())
  return ['ok', `${rows[0].server_version}, ${endpoint.embedded ? `in ${home.postgres}` : 'at PAWL_DATABASE_URL'}`]
}

async function checkTemporal(home: Home): Promise<Result> {
  const endpoint = await runningTemporal(home)
  if (!endpoint) return notRunning(await findTemporal())
  const { Connection } = await import('@temporalio/client')
  await (await Connection.connect(endpoint.connection)).close()
  return ['ok', `${endpoint.address}${endpoint.ui ? `, Web UI ${endpoint.ui}` : ''}`]
}

function checkDaemon(home: Home): Result {
  const daemon = runningDaemon(home)
  return ['ok', daemon ? `pid ${daemon.pid}, log in ${home.logs}` : 'Not running. `pawl up` starts it.']
}

async function checkSandbox(): Promise<Result> {
  const sandbox = await findBubblewrap(withoutAgentVariables(process.env))
  return sandbox.kind === 'up' ? ['ok', `With bubblewrap, ${WALLS_UP}`] : ['note', `${sandbox.why} ${WALLS_DOWN}`]
}

function harnessChecks(): [string, () => Promise<Result>][] {
  const env = withoutAgentVariables(process.env)
  return [...builtInHarnesses].map(([name, harness]) => [
    name,
    async () => {
      if (!(await findExecutable(harness.executable, env))) return ['note', 'Not installed.']
      const login = await harness.checkLogin(env, null)
      return login.kind === 'ready' ? ['ok', login.account] : ['note', login.problem]
    },
  ])
}

export function runChecks(home: Home): Promise<Check[]> {
  const checks: [string, () => Promise<Result>][] = [
    ['git', async () => ['ok', await checkGit()]],
    ['postgres', () => checkPostgres(home)],
    ['temporal', () => checkTemporal(home)],
    ['daemon', async () => checkDaemon(home)],
    ['sandbox', checkSandbox],
    ...harnessChecks(),
  ]
  return Promise.all(
    checks.map(async ([name, check]) => {
      const [state, detail] = await check().catch((error): Result => ['problem', messageOf(error)])
      return { name, state, detail }
    }),
  )
}
