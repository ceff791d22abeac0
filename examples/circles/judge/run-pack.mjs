import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'

const SECONDS = 10
const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission'

/**
 * Runs pack.mjs as a child with pipes of its own, no environment and no right to files or processes,
 * so that it can neither print a METRIC line nor reach the evaluator's files.
 * @returns {unknown} what it printed, unchecked
 */
export function runPack() {
  const child = spawnSync(process.execPath, [PERMISSION, '--no-warnings', '--input-type=module'], {
    input: readFileSync('pack.mjs'),
    env: {},
    encoding: 'utf8',
    timeout: SECONDS * 1000,
    killSignal: 'SIGKILL',
  })
  if (child.error?.code === 'ETIMEDOUT') throw new Error(`pack.mjs ran for more than ${SECONDS} seconds.`)
  if (child.error) throw new Error(`pack.mjs failed: ${child.error.message}`)
  if (child.status !== 0) throw new Error(`pack.mjs failed:\n${child.stderr.slice(-2000)}`)
  try {
    return JSON.parse(child.stdout)
  } catch {
    throw new Error(
      `pack.mjs must print JSON and nothing else, but printed ${JSON.stringify(child.stdout.slice(0, 80))}.`,
    )
  }
}
