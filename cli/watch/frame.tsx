import { styleText } from 'node:util'
import type * as Ink from 'ink'
import type { ReactElement } from 'react'
import { printable } from '../../core/text.ts'
import type { Line, Row } from '../../core/watch/lines.ts'

/** All text goes through here, so that nothing an agent wrote can steer the terminal. */
function styled(line: Line, colour: boolean): string {
  const spans = line.map(({ text, tone }) => {
    const safe = printable(text).replace(/[\n\t]/g, ' ')
    return colour && tone && safe ? styleText(tone, safe, { validateStream: false }) : safe
  })
  return spans.join('') || ' '
}

function element(ink: typeof Ink, row: Row, key: number, colour: boolean): ReactElement {
  if (!('columns' in row))
    return (
      <ink.Text key={key} wrap="truncate-end">
        {styled(row, colour)}
      </ink.Text>
    )
  const columns = row.columns.map(({ width, rows }, at) => column(ink, rows, at, width, colour))
  return (
    <ink.Box key={key} height={row.height} columnGap={row.gap} flexShrink={0}>
      {columns}
    </ink.Box>
  )
}

function column(ink: typeof Ink, rows: readonly Row[], key: number, width: number, colour: boolean): ReactElement {
  return (
    <ink.Box key={key} width={width} flexDirection="column" flexShrink={0}>
      {rows.map((row, at) => element(ink, row, at, colour))}
    </ink.Box>
  )
}

/** Gives the lines of the screen, each cut to its place in the terminal's own columns. */
export type Frame = (rows: readonly Row[], width: number, colour: boolean) => string[]

/** Ink awaits while it loads, so the bundle, which is CommonJS, cannot import it at the top. */
export async function loadFrame(): Promise<Frame> {
  const ink = await import('ink')
  return (rows, width, colour) =>
    ink.renderToString(column(ink, rows, 0, width, colour), { columns: width }).split('\n')
}
