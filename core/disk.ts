import { MB, size } from './limits.ts'

export interface Disk {
  readonly path: string
  readonly freeBytes: number
}

/** A disk that hovers at the threshold must not pause and escalate over and over. */
const RESUME_FACTOR = 1.1

/** Why no agent may start, worded to follow "Waiting for". */
export function diskHold(disks: readonly Disk[], minFreeMb: number, held: boolean): string | null {
  const needed = minFreeMb * MB * RESUME_FACTOR
  const low = disks.find(({ freeBytes }) => freeBytes < (held ? needed : minFreeMb * MB))
  return low
    ? `disk space: ${low.path} fell to ${size(low.freeBytes)} free, and needs ${size(needed)}. \`pawl gc\` frees idle worktrees and old logs.`
    : null
}
