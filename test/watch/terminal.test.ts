import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { agentFolder } from '../../adapters/files/home.ts'
import { shipped } from '../../adapters/files/package-root.ts'
import { loadFrame } from '../../cli/watch/frame.tsx'
import { layout } from '../../cli/watch/layout.ts'
import { Source } from '../../cli/watch/source.ts'
import { stopPostgres } from '../../worker/stack/postgres.ts'
import { useLedger } from '../db/ledger.ts'
import { scratch } from '../support/scratch.ts'

const frame = await loadFrame()
const { pawl, project } = useLedger()

test('it fits any size, follows a resize and a restart of Postgres, and restores the terminal', async () => {
  const campaign = await project()
  await campaign.idea({ title: `\x1b[2J${'漢字'.repeat(90)}` })
  const [agent] = await campaign.turn()
  await campaign.keep(agent, 2)
  await pawl.sql("UPDATE workers SET started_at = now(), harness = 'script' WHERE id = $1", agent.id)
  const folder = agentFolder(pawl.home, agent)
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'stdout.log'), '\x1b]2;stolen\x07\x1b[31mlast words\n')

  const source = new Source(pawl.home, campaign.id)
  const snapshot = await source.read().finally(() => source.close())
  for (const [width, height] of [
    [40, 12],
    [80, 24],
    [120, 20],
  ])
    expect(frame(layout({ snapshot, live: true }, { width, height }), width, false)).toHaveLength(height)

  const socket = join(scratch(), 'tmux')
  const options = { env: { ...pawl.env, LANG: 'C.UTF-8', NO_COLOR: '1' }, extendEnv: false }
  const tmux = async (...args) =>
    (await execa('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], options)).stdout
  const screen = () => tmux('capture-pane', '-p', '-e')
  const script = ['sh', '-c', 'echo before; "$@"; echo "exit $?"; cat', 'sh']
  await tmux('new', '-d', '-x80', '-y24', ...script, process.execPath, shipped('bin/pawl.js'), 'watch')
  onTestFinished(() => tmux('kill-server'))

  await expect
    .poll(screen)
    .toMatch(/^p1 .*daemon is not running.*1 → 2 \(\+100%\), not audited.*漢.?…\n {2}last words/s)
  expect(await screen()).not.toContain('\x1b')
  expect(await tmux('display', '-p', '#{pane_title}')).not.toContain('stolen')
  await tmux('resize-window', '-x160', '-y50')
  await expect.poll(screen).toContain('Verdicts')

  await stopPostgres(pawl.home)
  await expect.poll(screen).toContain('The ledger cannot be read')
  expect(await pawl.pawl(['watch'])).toContain('last words')
  await expect.poll(screen).toContain('The daemon is not running')

  await tmux('send-keys', 'q')
  await expect.poll(screen).toMatch(/^\s*before\nLeaving has not stopped p1.*\nexit 0/)
  expect(pawl.daemonPid()).toBeUndefined()
})
