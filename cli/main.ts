import { execute, settings } from '@oclif/core'
import { shipped } from '../activities/package-root.ts'

// As from Node 21 on. Without it, pg loads all of `fetch` to learn where it runs, which is a fifth of a command's time.
if (!('navigator' in globalThis)) Object.assign(globalThis, { navigator: { userAgent: 'Node.js/20' } })
// The commands are built, so oclif need not look for a TypeScript loader.
settings.enableAutoTranspile = false
await execute({ dir: shipped() })
