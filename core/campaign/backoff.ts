export const SECOND = 1000
export const MINUTE: number = 60 * SECOND
export const HOUR: number = 60 * MINUTE

/** No wait before the first setback; then `first`, growing by `factor` up to `most`. */
export function backoff(setbacks: number, wait: { first: number; factor: number; most: number }): number {
  return setbacks < 1 ? 0 : Math.min(wait.most, wait.first * wait.factor ** (setbacks - 1))
}
