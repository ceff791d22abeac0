// Writes the reference pages from the build, because Node 20 cannot import the TypeScript sources.
import { readFileSync, writeFileSync } from 'node:fs'
import { configSchema } from '../../dist/core/config/schema.js'
import { referencePages } from './reference-pages.js'

const root = new URL('../../', import.meta.url)
const manifest = JSON.parse(readFileSync(new URL('oclif.manifest.json', root), 'utf8'))

for (const [path, text] of Object.entries(referencePages(configSchema, manifest))) {
  writeFileSync(new URL(path, root), text)
  console.log(`Wrote ${path}`)
}
