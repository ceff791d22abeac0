import { expect, test } from 'vitest'
import { configSchema } from '../../core/config/schema.ts'
import { referencePages } from '../../scripts/docs/reference-pages.js'
import { manifest, read } from './pages.ts'

test.each(Object.entries(referencePages(configSchema, manifest)))('%s is up to date', (path, text) => {
  expect(read(path), `${path} is out of date. Run \`npm run docs\``).toBe(text)
})
