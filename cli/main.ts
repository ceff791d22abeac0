import { execute, settings } from '@oclif/core'
import { shipped } from '../activities/package-root.ts'

// The commands are built, so oclif need not look for a TypeScript loader.
settings.enableAutoTranspile = false
await execute({ dir: shipped() })
