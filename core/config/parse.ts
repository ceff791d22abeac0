import { parse, TomlError } from 'smol-toml'
import { z } from 'zod'
import { PawlError } from '../errors.ts'
import { dialectOf } from '../piloop.ts'
import { didYouMean } from '../suggest.ts'
import { consistencyProblems } from './consistency.ts'
import { configSchema, type FileConfig } from './schema.ts'

type Path = readonly PropertyKey[]
type Table = Record<PropertyKey, unknown>
type Shape = z.core.JSONSchema.JSONSchema

export interface ParsedConfig {
  /** Missing when the file does not fit the schema. */
  readonly config: FileConfig | undefined
  readonly problems: readonly string[]
  readonly warnings: readonly string[]
}

/** Text as an editor saved it, with its line ends made plain. */
export function decodeText(file: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n')
  } catch {
    throw new PawlError(`${file} is not UTF-8 text.\nSave it again with the encoding UTF-8.`)
  }
}

function parseToml(file: string, text: string): Table {
  try {
    return parse(text)
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    throw new PawlError(
      `${file}, line ${error.line}, column ${error.column}: ${error.message.trim()}\n` +
        'Mend that line. TOML is UTF-8 text with straight quotes, plain spaces, and numbers such as 1000.5.',
    )
  }
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Table | undefined)?.[key], root)
}

function nameOf(path: Path): string {
  return z.core.toDotPath(path)
}

function keysAt(path: Path): string[] {
  let shape = z.toJSONSchema(configSchema, { io: 'input' }) as Shape | undefined
  for (const key of path)
    shape = (shape?.properties?.[String(key)] || shape?.items || shape?.additionalProperties) as Shape
  return Object.keys(shape?.properties ?? {})
}

function unknownKey(path: Path, key: string): string {
  const misplaced = path.length > 0 && key in configSchema.shape
  const cure = misplaced
    ? ' It is a top-level key: move it above the first [table].'
    : didYouMean(key, keysAt(path)) || ` The keys here are ${keysAt(path).join(', ')}.`
  return `unknown key ${nameOf([...path, key])}.${cure}`
}

const KINDS: Readonly<Record<string, string>> = {
  array: 'a list in [brackets]',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number, without quotes or units',
  object: 'a table',
  record: 'a table',
  string: 'a string in quotes',
}

function demandOf(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${KINDS[issue.expected] ?? issue.expected}`
    case 'invalid_value':
      return `must be one of ${issue.values.map((value) => `"${String(value)}"`).join(', ')}`
    case 'too_small':
      if (issue.origin !== 'number') return 'must not be empty'
      return `must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`
    case 'too_big':
      return `must be ${issue.inclusive ? 'at most' : 'less than'} ${issue.maximum}`
    default:
      return issue.message
  }
}

function describe(issue: z.core.$ZodIssue, raw: Table): string {
  const value = valueAt(raw, issue.path)
  if (value === undefined) return `${nameOf(issue.path)} is missing. It ${demandOf(issue)}.`
  const shown = typeof value === 'number' ? String(value) : JSON.stringify(value)
  return `${nameOf(issue.path)} is ${shown}, but ${demandOf(issue)}.`
}

/** Reports every problem that it can see at once. Unknown keys do not hide the others. */
export function parseConfig(file: string, bytes: Uint8Array): ParsedConfig {
  const raw = parseToml(file, decodeText(file, bytes))
  const unknown: string[] = []
  for (const issue of configSchema.safeParse(raw).error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') continue
    for (const key of issue.keys) {
      unknown.push(unknownKey(issue.path, key))
      delete (valueAt(raw, issue.path) as Table)[key]
    }
  }
  const { data: config, error } = configSchema.safeParse(raw)
  const problems = config ? consistencyProblems(config) : error.issues.map((issue) => describe(issue, raw))
  const inFile = (messages: readonly string[]): string[] => messages.map((message) => `${file}: ${message}`)
  return dialectOf(file).unknownKeys === 'error'
    ? { config, problems: inFile([...unknown, ...problems]), warnings: [] }
    : { config, problems: inFile(problems), warnings: inFile(unknown) }
}
