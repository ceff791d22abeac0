import { once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import { messageOf } from '../../core/errors.ts'
import { print } from '../print/output.ts'
import { frame } from './frame.tsx'
import { layout, type Size, type View } from './layout.ts'
import { Screen } from './screen.ts'
import type { Snapshot, Source } from './source.ts'

const REFRESH_MS = 1000
const PIPED: Size = { width: 100, height: 32 }

export function printFrame(snapshot: Snapshot): void {
  print(
    frame(layout({ snapshot, live: false }, PIPED), PIPED.width, false)
      .join('\n')
      .trimEnd(),
  )
}

/** Drawing costs more than reading, so an unchanged layout is not drawn again. */
function drawing(view: () => View): (size: Size) => string[] {
  let last = { key: '', lines: [''] }
  return (size) => {
    const rows = layout(view(), size)
    const key = JSON.stringify([size, rows])
    if (key !== last.key) last = { key, lines: frame(rows, size.width, !process.env.NO_COLOR) }
    return last.lines
  }
}

/** Until the user leaves. Gives the last snapshot. */
export async function showLive(source: Source, first: Snapshot): Promise<Snapshot> {
  let view: View = { snapshot: first, live: true }
  const screen = new Screen(drawing(() => view))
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
