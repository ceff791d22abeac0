import { spawnSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { scratch } from '../support/scratch.ts'

/** A copy of an example in a folder of its own. */
export function copyExample(name: string): string {
  const folder = scratch()
  cpSync(fileURLToPath(new URL(`../../examples/${name}`, import.meta.url)), folder, { recursive: true })
  return folder
}

export function runScript(folder: string, script: string, env: Record<string, string> = {}) {
  return spawnSync(process.execPath, [script], {
    cwd: folder,
    env: { PATH: process.env.PATH, ...env },
    encoding: 'utf8',
  })
}

export function evaluate(folder: string, env: Record<string, string> = {}) {
  const { status, stdout, stderr } = runScript(folder, 'evaluate.mjs', env)
  const lines = [...stdout.matchAll(/^METRIC (\w+)=(.*)$/gm)]
  return { status, stdout, stderr, metrics: Object.fromEntries(lines.map(([, name, value]) => [name, Number(value)])) }
}
