import { type Usage, usageOf } from '../../../core/usage.ts'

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
