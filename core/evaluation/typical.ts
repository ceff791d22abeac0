import type { Metrics } from './output-scanner.ts'

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const [low = 0, high = 0] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]
  return low + (high - low) / 2
}

/** The score to show for a tree. Its first value alone would flatter a keep, which passed the screen with it. */
export function typicalScore(measurements: readonly Metrics[]): Metrics {
  const names = Object.keys(measurements[0] ?? {})
  return Object.fromEntries(names.map((name) => [name, median(measurements.flatMap((metrics) => metrics[name] ?? []))]))
}
