import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { deserialize, serialize } from 'node:v8'

const SECONDS = 30
const CHILD = readFileSync(new URL('child.mjs', import.meta.url), 'utf8')
const FLAGS = [
  // No files and no processes, should the codec get out of its context.
  process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission',
  '--disallow-code-generation-from-strings',
  '--experimental-vm-modules',
  '--no-warnings',
  '--input-type=module',
]

/**
 * Compresses in one process and decompresses in another, which gets the code and the compressed bytes alone.
 * Throws unless every block comes back.
 * @param {string} code
 * @param {import('./blocks.mjs').Block[]} blocks
 * @returns {Uint8Array[]} the compressed blocks
 */
export function roundTrip(code, blocks) {
  const originals = blocks.map(({ bytes }) => bytes)
  const packed = callInChild(code, 'compress', originals)
  const restored = callInChild(code, 'decompress', packed)
  const broken = blocks.find(({ bytes }, index) => !bytes.equals(restored[index]))
  if (broken) throw new Error(`The round trip changed ${broken.name}.`)
  return packed
}

/**
 * The child has pipes of its own and no environment: it cannot print a METRIC line or find the units file.
 * @param {string} code
 * @param {'compress' | 'decompress'} name
 * @param {Uint8Array[]} inputs
 * @returns {Uint8Array[]}
 */
function callInChild(code, name, inputs) {
  const child = spawnSync(process.execPath, [...FLAGS, '--eval', CHILD], {
    input: serialize({ code, name, inputs }),
    env: {},
    timeout: SECONDS * 1000,
    killSignal: 'SIGKILL',
    maxBuffer: 2 ** 30,
  })
  if (child.error?.code === 'ETIMEDOUT') throw new Error(`${name} ran for more than ${SECONDS} seconds.`)
  if (child.status !== 0) {
    throw new Error(`${name} failed: ${child.stderr?.toString().slice(-2000) || child.error?.message || child.signal}`)
  }
  const outputs = deserialize(child.stdout)
  if (outputs.length !== inputs.length) throw new Error(`${name} did not answer for every block.`)
  // Bytes only: anything else that came along would reach the decompressor uncounted.
  return inputs.map((_, index) => Uint8Array.from(outputs[index]))
}
