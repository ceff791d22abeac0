import { resolve } from 'node:path'
import type { Config } from '../../core/config/schema.ts'
import type { Harness } from './harnesses/harness.ts'
import { builtInHarnesses, harnessFor } from './harnesses/index.ts'

/** A relative executable is the one in the user's checkout, which no candidate can change. */
export function projectHarness(name: string, config: Pick<Config, 'harness'>, root: string): Harness {
  const custom = Object.entries(config.harness).map(([key, { executable, headless }]) => [
    key,
    { headless, executable: executable.includes('/') ? resolve(root, executable) : executable },
  ])
  return harnessFor(name, Object.fromEntries(custom))
}

/** A custom harness may have left the config while its agent ran. Its end can still be read. */
export function harnessThatRan(name: string, config: Pick<Config, 'harness'>, root: string): Harness {
  const known = builtInHarnesses.has(name) || Object.hasOwn(config.harness, name)
  return projectHarness(name, known ? config : { harness: { [name]: { executable: name, headless: [] } } }, root)
}
