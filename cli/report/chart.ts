import { ticks } from '../../core/report/ticks.ts'
import { type Markup, markup } from './markup.ts'

interface Point {
  readonly x: number
  readonly y: number
}

export interface Axis {
  readonly name: string
  readonly end: number
  readonly finest: number
  readonly label: (value: number) => string
}

export interface Chart {
  readonly metric: string
  readonly axis: Axis
  readonly range: readonly [low: number, high: number]
  readonly start: number
  readonly keeps: readonly (Point & { readonly id: number; readonly label: string })[]
  readonly others: readonly Point[]
}

/** More marks than this would hide the line. */
const CROWDED = 60

/** Places are percentages, so that the chart fills any width while its text and marks keep their size. */
export function chartMarkup({ metric, axis, range: [low, high], start, keeps, others }: Chart): Markup {
  const across = (x: number): number => Number(((x / axis.end) * 100).toFixed(2))
  const down = (y: number): number => Number((((high - y) / (high - low)) * 100).toFixed(2))
  const title = `${metric} against ${axis.name}`
  const levels = ticks(low, high, 5)
  const gutter = levels.some((y) => String(y).length > 5) ? 'wide' : 'narrow'
  const rows = levels.map(
    (y) => markup`<line x2="100%" y1="${down(y)}%" y2="${down(y)}%"/><text x="-8" y="${down(y)}%" dy="4">${y}</text>`,
  )
  const columns = ticks(0, axis.end, 5, axis.finest).map(
    (x) => markup`<text class="tick" x="${across(x)}%" y="100%" dy="18">${axis.label(x)}</text>`,
  )
  const dots = [...new Set(others.map(({ x, y }) => `M${across(x)} ${down(y)}h.001`))]
  const steps = keeps.map(({ x, y }) => `H${across(x)}V${down(y)}`)
  const radius = keeps.length > CROWDED ? 2 : 4.5
  const marks = keeps.map(
    ({ x, y, id, label }) =>
      markup`<a href="#candidate-${id}" tabindex="-1"><circle cx="${across(x)}%" cy="${down(y)}%" r="${radius}"><title>${label}</title></circle></a>`,
  )
  return markup`<figure><figcaption>${title}</figcaption><svg class="${gutter}" role="img" aria-label="${title}">
<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="others" d="${dots}"/><path class="head" d="M0 ${down(start)}${steps}H100"/></svg>
${rows}<line class="axis" x2="100%" y1="100%" y2="100%"/>${columns}${marks}</svg></figure>`
}
