import { availableParallelism, loadavg } from 'node:os'
import { withStack } from '../referee/stack.ts'
import { SCENARIOS } from './scenarios.ts'

const wanted = process.argv.slice(2)
if (wanted.some((name) => !Object.hasOwn(SCENARIOS, name))) {
  console.error(`Name any of ${Object.keys(SCENARIOS).join(', ')}, or none to run them all.`)
  process.exit(2)
}

console.log(`${availableParallelism()} cores, with a load of ${loadavg()[0]?.toFixed(1)} at the start.`)
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue
  // A stack for each, so that none gains from another's warm-up or pays for its data.
  await withStack(async (stack) => {
    await stack.pawl(stack.folder, 'up')
    for (const { measure, value, target, from } of await scenario(stack)) {
      const [met, bound] =
        'most' in target ? [value <= target.most, `<= ${target.most}`] : [value >= target.least, `>= ${target.least}`]
      const columns = [
        met ? 'ok    ' : 'MISSED',
        measure.padEnd(42),
        value.toFixed(2).padStart(7),
        bound.padEnd(7),
        from,
      ]
      console.log(columns.join('  '))
      if (!met) process.exitCode = 1
    }
  })
}
