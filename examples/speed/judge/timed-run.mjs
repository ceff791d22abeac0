import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'

const LIMIT_SECONDS = 20
const CHILD = readFileSync(new URL('child.mjs', import.meta.url), 'utf8')
const FLAGS = [
  // The expected answers are on disk, so the child may open no file.
  process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission',
  '--disallow-code-generation-from-strings',
  '--experimental-vm-modules',
  '--no-warnings',
  '--input-type=module',
]

/**
 * Runs the code on the texts in a child with its own pipes and no environment, and times it from this process.
 * The clock starts after Node's start-up but before the child has the code, so work done on loading counts.
 * @param {string} code
 * @param {string[]} texts
 * @returns {Promise<{ answers: unknown[], milliseconds: number }>}
 */
export async function timedRun(code, texts) {
  const request = JSON.stringify({ code, texts })
  const child = spawn(process.execPath, [...FLAGS, '--eval', CHILD], {
    env: {},
    timeout: LIMIT_SECONDS * 1000,
    killSignal: 'SIGKILL',
  })
  const stderr = text(child.stderr)
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  // A child that dies early breaks the pipe, and its stderr says more than that error does.
  child.stdin.on('error', () => {})

  await lines.next()
  const started = performance.now()
  child.stdin.end(request)
  const reply = await lines.next()
  const milliseconds = performance.now() - started

  if (reply.done && child.killed) throw new Error(`summarise.mjs ran for more than ${LIMIT_SECONDS} seconds.`)
  if (reply.done) throw new Error(`summarise.mjs failed: ${(await stderr).slice(-2000) || 'it gave no answer.'}`)
  child.kill('SIGKILL')
  return { answers: JSON.parse(reply.value), milliseconds }
}
