/** Token counts of one agent. The four are disjoint: `input` holds no cached token. */
export interface Usage {
  readonly input: number
  readonly output: number
  readonly cache_read: number
  readonly cache_write: number
  /** The sum of the four. `max_tokens` counts this. */
  readonly total: number
}

export function usageOf(counts: Omit<Usage, 'total'>): Usage {
  return { ...counts, total: counts.input + counts.output + counts.cache_read + counts.cache_write }
}

export type Counts = Omit<Usage, 'total'>

export function sumOf(parts: Iterable<Counts>): Usage {
  const sum = { input: 0, output: 0, cache_read: 0, cache_write: 0 }
  for (const part of parts) {
    sum.input += part.input
    sum.output += part.output
    sum.cache_read += part.cache_read
    sum.cache_write += part.cache_write
  }
  return usageOf(sum)
}
