import { PawlError } from '../../../core/errors.ts'
import { claude } from './claude.ts'
import { codex } from './codex.ts'
import { type CustomHarness, customHarness } from './custom.ts'
import type { Harness } from './harness.ts'
import { pi } from './pi.ts'

export const builtInHarnesses: ReadonlyMap<string, Harness> = new Map(Object.entries({ claude, codex, pi }))

/** A custom harness wins over the built-in one of the same name. */
export function harnessFor(name: string, custom: Readonly<Record<string, CustomHarness>>): Harness {
  const table = Object.hasOwn(custom, name) ? custom[name] : undefined
  const harness = table ? customHarness(name, table) : builtInHarnesses.get(name)
  if (harness) return harness
  const known = new Set([...builtInHarnesses.keys(), ...Object.keys(custom)])
  throw new PawlError(
    `There is no harness named "${name}". Use one of ${[...known].join(', ')}, or describe it in [harness.${name}].`,
  )
}
