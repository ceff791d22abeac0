import { execa } from 'execa'
import { expect, test } from 'vitest'
import { shipped } from '../../adapters/files/package-root.ts'
import { unusedInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

test('a short chaos campaign breaks no rule', async () => {
  const args = [shipped('dist/bench/chaos/main.js'), '--runs', '6', '--kills', '3']
  const { all, exitCode } = await execa(process.execPath, args, {
    env: { ...unusedInstallation().env, TMPDIR: scratch() },
    extendEnv: false,
    all: true,
    reject: false,
  })

  expect(exitCode, all).toBe(0)
  const steps = [...all.matchAll(/step \d+ of .*: (\w+)/g)].map(([, what]) => what)
  expect(steps).toEqual(expect.arrayContaining(['daemon', 'temporal', 'postgres', 'rebase', 'discard']))
  expect(steps.includes('disk')).toBe(process.platform === 'linux')
  expect(all).toContain('6  runs: succeeded')
})
