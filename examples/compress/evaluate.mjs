import { readFileSync, writeFileSync } from 'node:fs'
import { awkwardBlocks, readBlocks } from './judge/blocks.mjs'
import { countedCode } from './judge/counted-code.mjs'
import { roundTrip } from './judge/round-trip.mjs'

try {
  const blocks = readBlocks('data')
  const code = countedCode(readFileSync('codec.mjs', 'utf8'))
  const codeBytes = Buffer.byteLength(code)

  const started = performance.now()
  const packed = roundTrip(code, blocks)
  const seconds = (performance.now() - started) / 1000
  roundTrip(code, awkwardBlocks())

  // Every block bears a share of the code. As a unit of its own, the code would be an outlier in every comparison.
  const units = blocks.map(({ name }, index) => [name, packed[index].length + codeBytes / blocks.length])
  if (process.env.PAWL_UNITS_FILE) {
    writeFileSync(process.env.PAWL_UNITS_FILE, JSON.stringify({ total_bytes: Object.fromEntries(units) }))
  }
  console.log(`METRIC total_bytes=${packed.reduce((sum, bytes) => sum + bytes.length, codeBytes)}`)
  console.log(`METRIC code_bytes=${codeBytes}`)
  console.log(`METRIC seconds=${seconds.toFixed(3)}`)
} catch (error) {
  console.error(error.message)
  process.exitCode = 1
}
