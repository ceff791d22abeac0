import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { scratch } from '../support/scratch.ts'
import { copyExample, evaluate, runScript } from './project.ts'

const TEXT = readFileSync(new URL('../../LICENSE', import.meta.url), 'utf8').repeat(7)
const COPY = 'export const compress = (block) => block\nexport const decompress = (packed) => packed'

/** The project as Pawl lays it out in a worktree, with data/ a symlink. */
function worktree(codec?: string, text = TEXT) {
  const folder = copyExample('compress')
  const data = scratch()
  writeFileSync(join(data, 'text.txt'), text)
  symlinkSync(data, join(folder, 'data'))
  if (codec) writeFileSync(join(folder, 'codec.mjs'), codec)
  return folder
}

describe('the evaluator', () => {
  test('scores the baseline, with units that add up', () => {
    const units = join(scratch(), 'units.json')
    const { metrics } = evaluate(worktree(), { PAWL_UNITS_FILE: units })
    const blocks = Object.values<number>(JSON.parse(readFileSync(units, 'utf8')).total_bytes)
    expect(blocks).toHaveLength(64)
    expect(blocks.reduce((sum, bytes) => sum + bytes)).toBeCloseTo(metrics.total_bytes, 6)
    expect(metrics.total_bytes).toBeLessThan(0.7 * TEXT.length)
    expect(metrics.seconds).toBeGreaterThan(0)
  })

  test('counts the code, but not comments or indentation, and ignores what the codec prints', () => {
    const line = "console.log('METRIC total_bytes=1')"
    const { metrics, stdout } = evaluate(worktree(`// A comment\n/** Another */\n    ${line}\n${COPY}`))
    expect(metrics.total_bytes).toBe(Buffer.byteLength(`${TEXT}\n\n${line}\n${COPY}`))
    expect(stdout.match(/total_bytes/g)).toHaveLength(1)
  })

  const remember = (store: string) => `
    let next = 0
    export function compress(block) { ${store}.saved ??= []; ${store}.saved.push(block); return new Uint8Array(0) }
    export const decompress = () => ${store}.saved?.[next++] ?? new Uint8Array(0)`
  const smuggle = `
    export const compress = (block) => Object.assign(new Uint8Array(0), { block })
    export const decompress = (packed) => packed.block ?? packed`

  test.each([
    ['loses a byte', COPY.replace('=> packed', '=> packed.slice(1)'), 'round trip changed block 01'],
    ['only handles ASCII', COPY.replace('=> block', '=> block.map((byte) => byte & 127)'), 'every byte value'],
    ['remembers the blocks', remember('globalThis'), 'round trip changed block 01'],
    ['hangs the block on its result', smuggle, 'round trip changed block 01'],
    ['returns a string', COPY.replace('=> block', '=> String(block)'), 'must return a Uint8Array'],
    ['imports zlib', `import 'node:zlib'\n${COPY}`, 'imports node:zlib'],
    ['loads fs to reach data/ or a side file', `await import('node:fs')\n${COPY}`, 'compress failed'],
    ['looks for the units file', `process.env.PAWL_UNITS_FILE\n${COPY}`, 'process is not defined'],
    ['builds code from a string', `globalThis.constructor.constructor('return 1')()\n${COPY}`, 'Code generation'],
    ['uses chance', `Math.random()\n${COPY}`, 'Math.random is not a function'],
    ['has no decompress', 'export const compress = (block) => block', 'must export a function decompress'],
  ])('gives no score to a codec that %s', (_, codec, message) => {
    expect(evaluate(worktree(codec))).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(message) })
  })

  test('says when there is too little data, or none', () => {
    expect(evaluate(worktree(COPY, 'short')).stderr).toContain('data/ holds 5 bytes, and scoring needs at least 65536')
    expect(evaluate(copyExample('compress')).stderr).toContain('node prepare.mjs')
  })
})

describe('prepare.mjs', () => {
  test('finds enough text to score', () => {
    const folder = copyExample('compress')
    expect(runScript(folder, 'prepare.mjs')).toMatchObject({ status: 0, stderr: '' })
    expect(evaluate(folder).metrics.total_bytes).toBeGreaterThan(20_000)
  })

  test('leaves files that are already there alone', () => {
    const folder = copyExample('compress')
    mkdirSync(join(folder, 'data'))
    writeFileSync(join(folder, 'data/mine.txt'), 'mine')
    expect(runScript(folder, 'prepare.mjs').status).toBe(0)
    expect(readdirSync(join(folder, 'data'))).toEqual(['mine.txt'])
  })
})
