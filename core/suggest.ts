import { distance } from 'fastest-levenshtein'

/** The known word that this one is most likely a slip for. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = word.trim().toLowerCase()
  const slips = (other: string): number => distance(typed, other.toLowerCase())
  const [best] = known.toSorted((a, b) => slips(a) - slips(b))
  return best !== undefined && slips(best) <= Math.max(2, typed.length / 3) ? best : undefined
}

/** ` Did you mean "x"?` when one of the known words is near, else nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  const near = nearest(word, known)
  return near === undefined ? '' : ` Did you mean "${near}"?`
}
