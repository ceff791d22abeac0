import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const root: string = dirname(createRequire(import.meta.url).resolve('pawl/package.json'))

/** A file that ships with Pawl, such as a prompt or an example. */
export function shipped(...parts: string[]): string {
  return join(root, ...parts)
}
