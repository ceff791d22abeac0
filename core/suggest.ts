import { closest, distance } from 'fastest-levenshtein'

/** ` Did you mean "x"?` when one of the known words is near, else nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  if (known.length === 0) return ''
  const typed = word.trim().toLowerCase()
  const nearest = closest(typed, known)
  return distance(typed, nearest.toLowerCase()) <= Math.max(2, typed.length / 3) ? ` Did you mean "${nearest}"?` : ''
}
