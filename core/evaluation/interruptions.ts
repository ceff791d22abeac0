/** The exit status by which an evaluator says "try later". */
export const TRY_LATER = 75

const LONGEST_DEFERRAL_MS = 3_600_000

/** As a signal, or as the status that a shell reports for a child that was killed by one. */
export function isKillFromOutside(end: { readonly signal?: string; readonly code?: number }): boolean {
  return end.signal === 'SIGTERM' || end.signal === 'SIGKILL' || end.code === 143 || end.code === 137
}

/** How long to wait before the next try, or nothing once it has said "try later" for an hour. */
export function deferral(deferredForMs: number): number | undefined {
  return deferredForMs >= LONGEST_DEFERRAL_MS ? undefined : Math.min(60_000, Math.max(1000, deferredForMs / 2))
}
