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
