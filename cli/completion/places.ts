import type { Command } from '@oclif/core'
import { wordsAfter } from '../help/route.ts'

export interface Choice {
  readonly word: string
  readonly about: string
}

/** What may be typed after some words. */
export interface Place {
  /** Such as `pawl idea add`, or `pawl comment --kind` for a flag's value. */
  readonly after: string
  readonly choices: readonly Choice[]
  /** Whether a file's name may. */
  readonly files: boolean
}

type Described = Pick<Command.Cached, 'id' | 'hidden' | 'summary' | 'args' | 'flags'>

const plain = (words: readonly string[] = []): Choice[] => words.map((word) => ({ word, about: '' }))

/** Every command, topic and flag that takes a value, from the manifest. */
export function placesOf(commands: readonly Described[], topics: Readonly<Record<string, string>>): Place[] {
  const ids = commands.filter(({ hidden }) => !hidden).map(({ id }) => id)
  const find = (id: string): Described | undefined => commands.find((command) => command.id === id)

  function from(id: string, after: string): Place[] {
    const flags = Object.values(find(id)?.flags ?? {}).filter(({ hidden }) => !hidden)
    const args = Object.values(find(id)?.args ?? {})
    const below = wordsAfter(id, ids).map((word) => ({ word, id: id ? `${id}:${word}` : word }))
    const choices = [
      ...below.map(({ word, id }) => ({ word, about: find(id)?.summary ?? topics[id] ?? '' })),
      ...args.flatMap(({ options }) => plain(options)),
      ...flags.map(({ name, summary }) => ({ word: `--${name}`, about: summary ?? '' })),
      ...flags.flatMap((flag) => (flag.type === 'boolean' && flag.allowNo ? plain([`--no-${flag.name}`]) : [])),
      { word: '--help', about: 'Show the flags and examples.' },
      ...(id ? [] : [{ word: '--version', about: 'Print the version.' }]),
    ]
    const values = flags.flatMap((flag) =>
      flag.type === 'option'
        ? {
            after: `${after} --${flag.name}`,
            choices: plain(flag.options),
            files: /FILE|PATH/.test(`${flag.helpValue}`),
          }
        : [],
    )
    const here = { after, choices, files: args.some(({ name }) => ['path', 'file'].includes(name)) }
    return [here, ...values, ...below.flatMap(({ word, id }) => from(id, `${after} ${word}`))]
  }

  return from('', 'pawl')
}
