import { commandsPage } from './commands-page.js'
import { configPage } from './config-page.js'
import { jsonSchemaOf } from './json-schema.js'

/** The text of each generated file, by its path in the repository. */
export function referencePages(configSchema, manifest) {
  const schema = jsonSchemaOf(configSchema)
  return {
    'docs/config.md': configPage(schema),
    'docs/commands.md': commandsPage(manifest),
    'docs/pawl.schema.json': `${JSON.stringify(schema, null, 2)}\n`,
  }
}
