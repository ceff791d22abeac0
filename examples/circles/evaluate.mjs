import { checkPacking, sumOfRadii } from './judge/check.mjs'
import { runPack } from './judge/run-pack.mjs'

try {
  const circles = runPack()
  checkPacking(circles)
  // The metric is declared exact, so a lucky draw would otherwise be kept as a gain.
  if (JSON.stringify(runPack()) !== JSON.stringify(circles)) {
    throw new Error('pack.mjs printed a different packing the second time. Give its search a fixed seed.')
  }
  console.log(`METRIC sum_radii=${sumOfRadii(circles)}`)
} catch (error) {
  console.error(error.message)
  process.exitCode = 1
}
