import type { Checks } from './campaign.ts'
import { gain, nothing } from './luck.ts'
import { speed } from './speed.ts'
import { type Stack, withStack } from './stack.ts'

const SCENARIOS: Readonly<Record<string, (stack: Stack) => Promise<Checks>>> = { nothing, gain, speed }

const wanted = process.argv.slice(2)
if (wanted.some((name) => !Object.hasOwn(SCENARIOS, name))) {
  console.error(`Name any of ${Object.keys(SCENARIOS).join(', ')}, or none to run them all.`)
  process.exit(2)
}

await withStack(async (stack) => {
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (wanted.length > 0 && !wanted.includes(name)) continue
    for (const [claim, holds] of Object.entries(await scenario(stack))) {
      console.log(`${holds ? 'ok    ' : 'MISSED'}  ${claim}`)
      if (!holds) process.exitCode = 1
    }
    console.log()
  }
})
