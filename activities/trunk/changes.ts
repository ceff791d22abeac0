import { changedPaths, findCommit } from '../../adapters/git/commits.ts'
import { whatWasTaken } from '../../adapters/git/taken.ts'
import { takenChanges } from '../../core/stack.ts'
import type { Commit } from '../../core/survey.ts'
import { commitOf } from '../../db/candidates.ts'
import type { LineEntry } from '../../db/heads.ts'
import type { Project } from '../../db/tables.ts'

/** A keep's change is the difference between its position and the one before it. */
export interface Change {
  readonly bar: LineEntry
  readonly keep: LineEntry
}

export function changesOf(line: readonly LineEntry[]): Change[] {
  return line.slice(1).map((keep, index) => ({ bar: line[index] as LineEntry, keep }))
}

/** Tells the keeps that the commit `tip` already has from the others. */
export async function sortKeeps(
  project: Project,
  line: readonly LineEntry[],
  tip: Commit,
): Promise<Record<'taken' | 'untaken', Change[]>> {
  const { repository } = project.survey
  const changes = changesOf(line)
  const paths = new Set<string>()
  for (const { bar, keep } of changes)
    for (const path of await changedPaths(repository, bar.tree_sha, keep.tree_sha)) paths.add(path)
  if (paths.size === 0) return { taken: [], untaken: changes }
  const at = (index: number): Commit => commitOf(line[index] as LineEntry)
  const base = {
    ...at(0),
    sha: (project.base_commit && (await findCommit(repository, project.base_commit))) || at(0).sha,
  }
  const hasTaken = await whatWasTaken(repository, { base, tip }, [...paths])
  const taken = await takenChanges(changes.length, (from, to) => hasTaken(at(from), at(to)))
  return {
    taken: changes.filter((_, index) => taken.has(index)),
    untaken: changes.filter((_, index) => !taken.has(index)),
  }
}
