import { execa } from 'execa'
import { expect, test } from 'vitest'
import { shipped } from '../../adapters/files/package-root.ts'
import { explainUsage, route } from '../../cli/command-line.ts'
import { examplesOf } from '../../scripts/docs/commands-page.js'
import { callsIn } from '../docs/command-lines.ts'
import { manifest, read } from '../docs/pages.ts'
import { scratch } from '../support/scratch.ts'
import { TEST_PATH } from '../support/tools.ts'

const commands = Object.values(manifest.commands).filter(({ hidden }) => !hidden)
const ids = commands.map(({ id }) => id)
const ESCAPE = '\x1b'
const options = { reject: false, extendEnv: false, env: { PATH: TEST_PATH, HOME: scratch(), FORCE_COLOR: '1' } }
const pawl = (...args) => execa(process.execPath, [shipped('bin/pawl.js'), ...args], options)

/** In a process of its own, because Vitest would transform the whole bundle. */
const PARSE = `
  const { Parser } = require('@oclif/core')
  for (const [file, argv] of JSON.parse(process.argv[1])) {
    const { args, flags, strict } = require(file).default
    Parser.parse(argv, { args, flags, strict }).catch((error) => console.log(file, argv, error.message))
  }`

test('every command has a summary, and examples that its parser accepts', async () => {
  const examples = commands.flatMap((command) => {
    const calls = examplesOf(command)
      .flatMap((example) => callsIn(example.replace(/ [<>] \S+$/, '')))
      .map((words) => words.map((word) => word.replace(/^(["'])(.*)\1$/s, '$2')))
      .map((words) => route(words, ids))
      .filter(({ kind, id }) => kind === 'run' && id === command.id)
    expect(command.summary, command.id).toMatch(/^[A-Z].*\.$/)
    expect(calls, command.id).not.toEqual([])
    return calls.map(({ argv }) => [shipped(...command.relativePath), argv])
  })
  const args = ['-e', PARSE, JSON.stringify(examples)]
  expect((await execa(process.execPath, args, { cwd: shipped(), stdin: 'ignore' })).stdout).toBe('')
})

test.each([
  ['', { kind: 'help', id: '' }],
  ['idea', { kind: 'help', id: 'idea' }],
  ['help idea add', { kind: 'help', id: 'idea:add' }],
  ['idea add Title -h', { kind: 'help', id: 'idea:add' }],
  ['comment help', { kind: 'run', id: 'comment', argv: ['help'] }],
  ['comment -- --help', { kind: 'run', id: 'comment' }],
  ['inbox circles', { kind: 'run', id: 'inbox', argv: ['circles'] }],
  ['stauts --help', { message: expect.stringContaining('Did you mean "pawl status"?') }],
  ['idea lsit', { message: expect.stringContaining('Did you mean "pawl idea list"?') }],
  ['show 3', { message: expect.stringContaining('"pawl candidate show" or "pawl idea show" or "pawl inbox show"?') }],
  ['--verison', { message: expect.stringContaining('Did you mean "--version"?') }],
  ['frobnicate', { message: 'There is no command "pawl frobnicate".\nSee `pawl --help`.' }],
])('pawl %s', (line, expected) => expect(route(line.split(' ').filter(Boolean), ids)).toMatchObject(expected))

test.each([
  ['Expected --kind=fnding to be one of: note, finding', 'finding'],
  ['Unexpected argument: json', '--json'],
])('%s', (message, meant) => expect(explainUsage(message, 'comment', ['json'], [])).toContain(`mean "${meant}"?`))

test('piped help and errors are plain, and a slip exits with 2', async () => {
  const [root, command, version, slip, flag] = await Promise.all(
    [[], ['run', '--help'], ['--version'], ['stauts'], ['run', '--detatch']].map((args) => pawl(...args)),
  )
  expect(root.stdout).toMatch(/START HERE\n +pawl demo/)
  for (const id of ids) expect(root.stdout).toMatch(new RegExp(`^  ${id.split(':')[0]}  +\\w`, 'm'))
  expect(command.stdout).toMatch(/EXAMPLES\n.*pawl run --detach/s)
  expect(version.stdout).toBe(`pawl ${JSON.parse(read('package.json')).version}`)
  expect(slip).toMatchObject({ exitCode: 2, stdout: '' })
  expect(flag).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Did you mean "--detach"?') })
  expect(root.stdout + command.stdout + slip.stderr + flag.stderr).not.toContain(ESCAPE)
})

test('a terminal gets colour, unless NO_COLOR is set', async () => {
  const tmux = (...args) => execa('tmux', ['-S', socket, '-f', '/dev/null', ...args], options)
  const socket = `${scratch()}/tmux`
  const script = `for colour in '' 1; do for word in idea idae; do NO_COLOR=$colour "$0" "$1" $word; done; echo end; done; cat`
  await tmux('new-session', '-d', '-y', '60', 'sh', '-c', script, process.execPath, shipped('bin/pawl.js'))
  try {
    const screens = async () => (await tmux('capture-pane', '-pe')).stdout.split(/end$/m)
    await expect.poll(screens).toHaveLength(3)
    const [coloured, plain] = await screens()
    expect(coloured).toContain(`${ESCAPE}[1mUSAGE`)
    expect(coloured).toContain(`${ESCAPE}[31mThere is no command`)
    expect(plain).toMatch(/USAGE.*There is no command/s)
    expect(plain).not.toContain(ESCAPE)
  } finally {
    await tmux('kill-server')
  }
})

test('bash completes commands, subcommands, flags and values', async () => {
  const { stdout: script } = await pawl('completion', 'bash')
  const expected = {
    sta: 'status',
    'idea d': 'develop',
    'idea add Title --hy': '--hypothesis',
    'comment --kind f': 'finding',
    'comment --kind = f': 'finding',
    'comment --idea -': '',
    'candidate verdict 7 k': 'keep',
    'init ': '',
  }
  const tab = `read -ra COMP_WORDS <<< "pawl $line"; [[ $line == *' ' ]] && COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _pawl; echo "[\${COMPREPLY[*]}]"`
  const args = ['-c', `${script}\nfor line; do ${tab}; done`, 'bash', ...Object.keys(expected)]
  const { stdout } = await execa('bash', args, options)
  expect(stdout.split('\n')).toEqual(Object.values(expected).map((words) => `[${words}]`))
})
