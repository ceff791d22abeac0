const SHELLS = ['sh', 'bash', 'shell', 'console', '']
/** A comment, the end of a command, or a word with its quoted parts. */
const TOKEN = /#.*|[\n;&|()]|(?:"(?:\\.|[^"\\])*"|'[^']*'|[^\s;&|()"'])+/g
const PLACEHOLDER = /^([A-Z]+|<.*|\.\.\.)$/

/** The words after `pawl` in each command of a shell script. */
export function callsIn(script) {
  const text = script.replaceAll('\\\n', ' ').replaceAll('npm run demo --', 'pawl demo')
  const commands = [[]]
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^[#\n;&|()]/.test(token)) commands.push([])
    else commands.at(-1).push(token)
  }
  return commands
    .map((words) => (words.includes('pawl') ? words.slice(words.indexOf('pawl') + 1) : []))
    .filter((words) => words.length > 0)
}

export function callsOnPage({ blocks, prose }) {
  const spans = [...prose.matchAll(/`([^`]+)`/g)].map(([, span]) => span.replaceAll('\n', ' '))
  const scripts = blocks.filter(({ language }) => SHELLS.includes(language)).map(({ body }) => body)
  return [...spans, ...scripts].flatMap(callsIn)
}

function spellingsOf({ name, char, allowNo, aliases = [] }) {
  return [...[name, ...aliases].map((each) => `--${each}`), char && `-${char}`, allowNo && `--no-${name}`]
}

/** What `manifest` does not know of one call. */
export function unknownParts(words, { commands }) {
  if (PLACEHOLDER.test(words[0]) || ['--help', '--version'].includes(words[0])) return []
  const command = commands[words.slice(0, 2).join(':')] ?? commands[words[0]]
  if (!command) {
    const isTopic = Object.keys(commands).some((id) => id.startsWith(`${words[0]}:`))
    return isTopic && (words[1] ?? '--help') === '--help' ? [] : ['no such command']
  }
  const known = ['--help', ...Object.values(command.flags).flatMap(spellingsOf)]
  return words
    .flatMap((word) => /^\[?(--?[a-z][\w-]*)/i.exec(word)?.[1] ?? [])
    .filter((flag) => !known.includes(flag))
    .map((flag) => `no flag ${flag}`)
}
