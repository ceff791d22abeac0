import { once } from 'node:events'
import { emitKeypressEvents, type Key } from 'node:readline'
import { setTimeout as delay } from 'node:timers/promises'
import { messageOf } from '../../core/errors.ts'
import { print } from '../output.ts'
import { type Frame, loadFrame } from './frame.tsx'
import { layout, type Size, type View } from './layout.ts'
import type { Snapshot, Source } from './source.ts'

/** The alternate screen, with no cursor. Wrapping is off, as terminals disagree on the width of some emoji. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l'
/** The screen is erased first, since after a resize tmux would carry its rows over to the main screen. */
const LEAVE = '\x1b[H\x1b[2J\x1b[?7h\x1b[?25h\x1b[?1049l'
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/**
 * The terminal, from its creation until `close`. Ink's own `render` is not used: it erases the user's scrollback
 * whenever a frame fills the window, and draws nothing where the variable CI is set.
 */
class Screen {
  private readonly leaving: AbortController = new AbortController()
  /** Aborts when the user wants to leave. */
  readonly left: AbortSignal = this.leaving.signal
  private shown: readonly string[] = []
  private readonly draw: (size: Size) => string[]

  constructor(draw: (size: Size) => string[]) {
    this.draw = draw
    const { stdin, stdout } = process
    process.on('exit', this.close)
    for (const signal of SIGNALS) process.on(signal, this.leave)
    stdout.on('resize', this.repaint).on('error', this.leave).write(ENTER)
    if (!stdin.isTTY) return
    emitKeypressEvents(stdin)
    stdin.on('keypress', this.press).on('error', this.leave).setRawMode(true)
  }

  /** Writes only the lines that have changed. */
  paint(): void {
    const { columns, rows } = process.stdout
    const lines = this.draw({ width: columns || 80, height: rows || 24 })
    const changes = Array.from({ length: rows || 24 }, (_, row) => lines[row] ?? '').map((line, row) =>
      line === this.shown[row] ? '' : `\x1b[${row + 1}H\x1b[2K${line}`,
    )
    this.shown = lines
    process.stdout.write(changes.join(''))
  }

  readonly close = (): void => {
    const { stdin, stdout } = process
    process.off('exit', this.close)
    for (const signal of SIGNALS) process.off(signal, this.leave)
    if (stdin.isTTY) stdin.off('keypress', this.press).setRawMode(false).pause()
    stdout.off('resize', this.repaint).write(LEAVE)
  }

  private readonly leave = (): void => this.leaving.abort()

  private readonly repaint = (): void => {
    this.shown = []
    this.paint()
  }

  private readonly press = (_text: string, { name, ctrl }: Key): void => {
    if (name === 'q' || (ctrl && name === 'c')) this.leave()
    else if (ctrl && name === 'l') this.repaint()
  }
}

const REFRESH_MS = 1000
const PIPED: Size = { width: 100, height: 32 }

export async function printFrame(snapshot: Snapshot): Promise<void> {
  const frame = await loadFrame()
  print(
    frame(layout({ snapshot, live: false }, PIPED), PIPED.width, false)
      .join('\n')
      .trimEnd(),
  )
}

/** Drawing costs more than reading, so an unchanged layout is not drawn again. */
function drawing(frame: Frame, view: () => View): (size: Size) => string[] {
  let last = { key: '', lines: [''] }
  return (size) => {
    const rows = layout(view(), size)
    const key = JSON.stringify([size, rows])
    if (key !== last.key) last = { key, lines: frame(rows, size.width, !process.env.NO_COLOR) }
    return last.lines
  }
}

/** Redraws the screen until the user leaves, and returns the last snapshot. */
export async function showLive(source: Source, first: Snapshot): Promise<Snapshot> {
  let view: View = { snapshot: first, live: true }
  const screen = new Screen(drawing(await loadFrame(), () => view))
  const { left } = screen
  const refresh = async (): Promise<void> => {
    while (!left.aborted) {
      screen.paint()
      await delay(REFRESH_MS, undefined, { signal: left })
      view = await source.read().then(
        (snapshot) => ({ snapshot, live: true }),
        (error) => ({ ...view, failure: `The ledger cannot be read: ${messageOf(error) || error.code}` }),
      )
    }
  }
  // The race lets the user leave while a read hangs.
  await Promise.race([once(left, 'abort'), refresh()]).finally(screen.close)
  return view.snapshot
}
