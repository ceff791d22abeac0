import { didYouMean } from '../../core/suggest.ts'
import { nameOf } from './route.ts'

function hintFor(cause: string, flags: readonly string[], subcommands: readonly string[]): string {
  if (/^Nonexistent flag.*: -\S*[^\s,]\s/.test(cause)) return ' A text that starts with a dash goes last, after " -- ".'
  const [, flag] = /^Nonexistent flags?: (-[^\s,=]+)/.exec(cause) ?? []
  const [, value, options] = /^Expected (?:--[\w-]+=)?(.*) to be one of: (.*)$/.exec(cause) ?? []
  const [, argument] = /^Unexpected arguments?: ([^\s,]+)/.exec(cause) ?? []
  const spellings = [...flags, 'help'].map((name) => `--${name}`)
  if (flag) return didYouMean(flag, spellings)
  if (value && options) return didYouMean(value, options.split(', '))
  if (argument) return flags.includes(argument) ? ` Did you mean "--${argument}"?` : didYouMean(argument, subcommands)
  return ''
}

/** oclif's message without the help text that it appends, and with what was likely meant. */
export function explainUsage(
  message: string,
  id: string,
  flags: readonly string[],
  subcommands: readonly string[],
): string {
  const cause = message.replace(/\n+(Note: |See more help).*$/s, '').replace(/ ?\n\t/, ': ')
  return `${cause}\n${`${hintFor(cause, flags, subcommands)} See \`${nameOf(id)} --help\`.`.trim()}`
}
