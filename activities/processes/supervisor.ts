/** The program that watches one job. It outlives the daemon, so it enforces the deadline and records the exit itself. */
import { type ChildProcess, spawn } from 'node:child_process'
import { appendFileSync, closeSync, existsSync, linkSync, openSync, rmSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { json } from 'node:stream/consumers'
import { finished } from 'node:stream/promises'
import { setTimeout as delay } from 'node:timers/promises'
import { OutputScanner } from '../../core/evaluation/output-scanner.ts'
import { readRecord, writeRecord } from '../files.ts'
import { killDescendants, tagOf } from './descendants.ts'
import { identify } from './identity.ts'
import { controlFolder, type JobEnd, type JobExit, type JobSpec, jobFile } from './job-files.ts'
import { openPipes } from './pipes.ts'

const TICK_MS = 200
/** A longer gap between ticks means that the machine slept, which is not the job's fault. */
const LONGEST_TICK_MS = 5000
const TAIL_LENGTH = 2000

/** Only one supervisor ever wins a folder, however many were started. */
function claim(folder: string): boolean {
  const draft = `${jobFile(folder, 'supervisor.json')}.${process.pid}`
  writeRecord(draft, identify(process.pid))
  try {
    linkSync(draft, jobFile(folder, 'supervisor.json'))
    return true
  } catch {
    return false
  } finally {
    rmSync(draft)
  }
}

function awaitEnd(folder: string, spec: JobSpec, child: ChildProcess): Promise<JobEnd> {
  return new Promise((resolve) => {
    child.on('error', (error) => resolve({ kind: 'unstartable', error: error.message }))
    child.on('exit', (code, signal) =>
      resolve(signal ? { kind: 'signalled', signal } : { kind: 'exited', code: code ?? 0 }),
    )
    // Pawl cancels through the file, so this comes from outside, as at a shutdown.
    process.on('SIGTERM', () => resolve({ kind: 'lost' }))
    let [spent, last] = [0, performance.now()]
    setInterval(() => {
      spent += Math.min(performance.now() - last, LONGEST_TICK_MS)
      last = performance.now()
      const overtime = spent - spec.timeoutSeconds * 1000
      if (existsSync(jobFile(folder, 'cancel'))) resolve({ kind: 'cancelled' })
      if (overtime > 0 && overtime > (readRecord<number>(jobFile(folder, 'extension.json')) ?? 0))
        resolve({ kind: 'timed_out' })
    }, TICK_MS)
  })
}

/** Gives a function that returns the end of what the stream has carried. */
function drain(stream: Readable, consume?: (text: string) => void): () => string {
  let tail = ''
  stream.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-TAIL_LENGTH)
    consume?.(text)
  })
  return () => tail
}

function logTo(path: string): (text: string) => void {
  const file = openSync(path, 'a')
  return (text) => {
    try {
      appendFileSync(file, text)
    } catch {
      // A full disk costs the log, not the agent.
    }
  }
}

function unstarted(end: JobEnd): JobExit {
  return { end, seconds: 0, stdoutTail: '', stderrTail: '' }
}

async function supervise(folder: string, spec: JobSpec): Promise<JobExit> {
  if (existsSync(jobFile(folder, 'cancel'))) return unstarted({ kind: 'cancelled' })
  const [program = '', ...args] = spec.argv
  const scanner = spec.output.kind === 'scan' ? new OutputScanner(spec.output.metrics) : undefined
  const pipes = openPipes(controlFolder(folder))
  const start = performance.now()
  const child = spawn(program, args, {
    cwd: spec.cwd,
    env: { ...spec.env, PWD: spec.cwd, [tagOf(folder)]: '1' },
    detached: true,
    stdio: [spec.stdinPath ? openSync(spec.stdinPath, 'r') : 'ignore', pipes.stdout.writer, pipes.stderr.writer],
  })
  for (const { writer } of Object.values(pipes)) closeSync(writer)
  const closed = Promise.allSettled(Object.values(pipes).map(({ reader }) => finished(reader)))
  const stdout = drain(
    pipes.stdout.reader,
    scanner ? (text) => scanner.push(text) : logTo(jobFile(folder, 'stdout.log')),
  )
  const stderr = drain(pipes.stderr.reader, scanner ? undefined : logTo(jobFile(folder, 'stderr.log')))
  const end = await awaitEnd(folder, spec, child)
  const seconds = (performance.now() - start) / 1000
  await killDescendants(folder, child.pid)
  // A process that escaped may hold the pipes open.
  await Promise.race([closed, delay(2000)])
  return { end, seconds, stdoutTail: stdout(), stderrTail: stderr(), scanned: scanner?.end() }
}

async function main(folder: string): Promise<void> {
  // On stdin, because the environment holds secrets.
  const spec = (await json(process.stdin)) as JobSpec
  if (claim(folder)) {
    // For some causes, such as a folder that has become a file, `spawn` throws instead of reporting.
    const exit = await supervise(folder, spec).catch((error) =>
      unstarted({ kind: 'unstartable', error: String(error) }),
    )
    writeRecord(jobFile(folder, 'exit.json'), exit)
  }
  process.exit()
}

void main(process.argv[2] ?? '')
