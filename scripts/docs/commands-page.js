import { code, page, sentences, table } from './markdown.js'

const INTRODUCTION = `Every command takes \`--help\`. A failure exits with status 1, and wrong usage with 2. Set \`PAWL_DEBUG=1\` to see a
failure's stack trace.`

const nameOf = (command) => `pawl ${command.id.replaceAll(':', ' ')}`

const shown = (things) => Object.values(things).filter(({ hidden }) => !hidden)

function meaningOf({ summary, description, options, multiple, default: value }) {
  return sentences(
    summary ?? description,
    options && `One of ${options.map(code).join(', ')}.`,
    multiple && 'May be repeated.',
    value !== undefined && value !== false && `Default: ${code(value)}.`,
  )
}

function argumentRow(argument) {
  const name = argument.name.toUpperCase()
  return [code(argument.required ? name : `[${name}]`), meaningOf(argument)]
}

function flagRow(flag) {
  const value = flag.type === 'option' && (flag.helpValue ?? 'VALUE')
  const spelling = sentences(flag.char && `-${flag.char},`, `--${flag.allowNo ? '[no-]' : ''}${flag.name}`, value)
  return [code(spelling), sentences(meaningOf(flag), flag.required && 'Required.')]
}

export function examplesOf(command) {
  return (command.examples ?? []).map((example) => example.command ?? example)
}

function section(command) {
  const examples = examplesOf(command)
  const rows = [...shown(command.args).map(argumentRow), ...shown(command.flags).map(flagRow)]
  return [
    `## ${nameOf(command)}`,
    sentences(command.summary, command.description),
    table(['Argument or flag', 'Meaning'], rows),
    examples.length > 0 && ['```sh', ...examples, '```'].join('\n'),
  ]
}

export function commandsPage(manifest) {
  // The manifest's order depends on the file system.
  const commands = shown(manifest.commands).sort((a, b) => (a.id < b.id ? -1 : 1))
  const contents = commands.map((command) => [
    `[${code(nameOf(command))}](#${nameOf(command).replaceAll(' ', '-')})`,
    command.summary ?? '',
  ])
  return page('cli/commands/', [
    '# Commands',
    INTRODUCTION,
    table(['Command', 'What it does'], contents),
    ...commands.flatMap(section),
  ])
}
