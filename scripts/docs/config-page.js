import { code, page, sentences, table } from './markdown.js'

const INTRODUCTION = `\`pawl.toml\` is at the root of the repository. \`pawl init\` and \`pawl run\` check it and store a copy, and the daemon
reads only that copy. An unknown key is an error. Paths start at the repository's root and may not leave it. In TOML,
top-level keys must come before the first table.

[pawl.schema.json](pawl.schema.json) describes the same keys for editors. The rules between keys, such as that a
guardrail needs a margin or a floor, are checked by \`pawl init\` alone.`

const BOUNDS = { minimum: '≥', exclusiveMinimum: '>', maximum: '≤', exclusiveMaximum: '<' }

function typeOf(shape) {
  if (shape.enum) return shape.enum.map((word) => code(JSON.stringify(word))).join(', ')
  if (shape.anyOf) return shape.anyOf.map(typeOf).join(' or ')
  if (shape.type === 'array') return `list of ${shape.items.properties ? 'table' : (shape.items.type ?? 'value')}s`
  if (shape.type === 'object') {
    const values = shape.additionalProperties
    return values && values.type !== 'object' ? `table of ${values.type ?? 'value'}s` : 'table'
  }
  const bounds = Object.entries(BOUNDS).flatMap(([key, sign]) => (key in shape ? `${sign} ${shape[key]}` : []))
  return sentences(shape.type, bounds.join(' and '))
}

function defaultOf(shape, required) {
  if (required) return 'required'
  const written = JSON.stringify(shape.default)
  return [undefined, '{}', '[]'].includes(written) ? '' : code(written)
}

/** The TOML table that a key opens, if its keys are fixed ones. */
function tableAt(path, shape) {
  if (shape.properties) return { path, header: `[${path}]`, keys: shape }
  if (shape.items?.properties) return { path, header: `[[${path}]]`, keys: shape.items }
  const each = shape.additionalProperties
  return each?.properties && { path: `${path}.<name>`, header: `[${path}.<name>]`, keys: each }
}

function section({ path, header, keys }, description) {
  const entries = Object.entries(keys.properties)
  const rows = entries.map(([key, shape]) => [
    code(key),
    typeOf(shape),
    defaultOf(shape, keys.required?.includes(key)),
    shape.description ?? '',
  ])
  const inner = entries.flatMap(([key, shape]) => {
    const opened = tableAt(path ? `${path}.${key}` : key, shape)
    return opened ? section(opened, shape.description) : []
  })
  const title = header ? code(header) : 'Top level'
  return [`## ${title}`, description, table(['Key', 'Type', 'Default', 'Meaning'], rows), ...inner]
}

export function configPage(schema) {
  return page('core/config/schema.ts', ['# Configuration', INTRODUCTION, ...section({ keys: schema })])
}
