import { execFileSync, spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { packSource } from '../../examples/circles/agent/pack-source.mjs'
import { scratch } from '../support/scratch.ts'
import { copyExample, evaluate, runScript } from './project.ts'

function git(cwd: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid']
  return execFileSync('git', [...identity, ...args], { cwd, env: { PATH: process.env.PATH }, encoding: 'utf8' }).trim()
}

function repository() {
  const folder = copyExample('circles')
  git(folder, 'init', '--quiet')
  git(folder, 'add', '.')
  git(folder, 'commit', '--message', 'Baseline')
  return folder
}

/** Runs the agent with a `pawl` that answers every query with `rows`, and returns the arguments of each call. */
function runAgent(folder: string, env: Record<string, string>, rows: object[]): string[][] {
  const bin = scratch()
  writeFileSync(join(bin, 'rows'), JSON.stringify(rows))
  const script = `#!/bin/sh\ncd '${bin}'\n{ printf '%s\\0' "$@"; printf '\\1'; } >> calls\ncat rows\n`
  writeFileSync(join(bin, 'pawl'), script, { mode: 0o755 })
  const agent = runScript(folder, 'agent/main.mjs', { ...env, PATH: bin + delimiter + process.env.PATH })
  expect(agent).toMatchObject({ status: 0, stderr: '' })
  const calls = readFileSync(join(bin, 'calls'), 'utf8').split('\0\x01')
  return calls.slice(0, -1).map((call) => call.split('\0'))
}

test('a worker turns an idea in free words into a commit and a finding', () => {
  const folder = repository()
  const env = { PAWL_ACTOR: 'worker#5', PAWL_RUN_ID: '3', PAWL_IDEA_ID: '4' }
  const calls = runAgent(folder, env, [{ title: 'Make it better', hypothesis: null, plan: null, family: null }])
  const sum = evaluate(folder).metrics.sum_radii
  expect(sum).toBeGreaterThan(2.6)
  expect(git(folder, 'status', '--porcelain')).toBe('')
  expect(git(folder, 'diff', '--name-only', 'HEAD~')).toBe('pack.mjs')
  expect(calls.at(-1)).toEqual(['comment', expect.stringContaining(sum.toFixed(6)), '--kind', 'finding', '--idea', '4'])
})

test('research answers each seed, keeps within max_ideas and ends with a finding', () => {
  const folder = copyExample('circles')
  const calls = runAgent(folder, { PAWL_ACTOR: 'research#3' }, [
    { id: 1, title: 'A honeycomb might do', status: 'seed' },
    { id: 2, title: 'Ask an oracle', status: 'seed' },
    { id: 3, title: 'Shake', family: 'shake', status: 'done', kept: true },
  ])
  const [, develop, reject, insert, finding] = calls
  expect(develop).toEqual(['idea', 'develop', '1', '--plan', expect.any(String), '--family', 'lattice'])
  expect(reject).toEqual(['idea', 'reject', '2', '--reason', expect.any(String)])
  const config = parse(readFileSync(join(folder, 'pawl.toml'), 'utf8'))
  expect(config).toMatchObject({ roles: { research: { max_ideas: insert[1].split("('").length - 1 } } })
  expect(finding).toEqual(['comment', expect.stringContaining('shake 1 of 1'), '--kind', 'finding'])
})

test('a watchdog only reads and reports', () => {
  expect(runAgent(copyExample('circles'), { PAWL_ACTOR: 'watchdog#7' }, [])).toEqual([
    ['sql', expect.stringMatching(/^SELECT/), '--json'],
    ['comment', 'No idea has finished yet.', '--kind', 'finding'],
  ])
})

test('two packings conflict even when they change circles far apart in the file', () => {
  const folder = copyExample('circles')
  const base = JSON.parse(runScript(folder, 'pack.mjs').stdout)
  const versions = { ours: base.with(2, [0.05, 0.05, 0.05]), base, theirs: base.with(23, [0.05, 0.05, 0.05]) }
  for (const [name, circles] of Object.entries(versions)) writeFileSync(join(folder, name), packSource(circles))
  const merge = spawnSync('git', ['merge-file', '--stdout', 'ours', 'base', 'theirs'], {
    cwd: folder,
    encoding: 'utf8',
  })
  expect(merge.stdout).toContain('<<<<<<<')
})
