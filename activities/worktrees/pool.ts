import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { projectNameFor } from '../../core/repository-name.ts'
import type { Repository } from '../../core/survey.ts'
import { digest } from '../digest.ts'
import { listFolder, readText } from '../files.ts'
import type { Home } from '../home.ts'

/** One place in a pool. Only `tree` is ever given to an agent or an evaluation. */
export interface Worktree {
  readonly tree: string
  /** Pawl's own git folder for the same files. It never trusts the one inside `tree`. */
  readonly gitDir: string
  /** The index as it was after the last checkout, which makes the next one fast. */
  readonly index: string
}

export function poolOf(home: Home, repository: Repository, use: 'agents' | 'evaluations'): string {
  const hash = digest(repository.root, 8)
  return join(home.worktrees, `${projectNameFor(basename(repository.root))}-${hash}`, use)
}

export function worktreeAt(tree: string): Worktree {
  return { tree, gitDir: join(dirname(tree), 'git'), index: join(dirname(tree), 'index') }
}

function holderOf(pool: string, place: string): string | undefined {
  return readText(join(pool, place, 'lease'))
}

/** The same owner gets the same worktree until it releases it, also after a restart. Synchronous, so leases cannot race. */
export function lease(pool: string, owner: string): Worktree {
  const places = listFolder(pool).filter((name) => /^\d+$/.test(name))
  const place =
    places.find((each) => holderOf(pool, each) === owner) ??
    places.find((each) => !holderOf(pool, each)) ??
    String(Math.max(0, ...places.map(Number)) + 1)
  mkdirSync(join(pool, place), { recursive: true })
  writeFileSync(join(pool, place, 'lease'), owner)
  return worktreeAt(join(pool, place, 'tree'))
}

export function release(pool: string, owner: string): void {
  for (const place of listFolder(pool))
    if (/^\d+$/.test(place) && holderOf(pool, place) === owner) rmSync(join(pool, place, 'lease'))
}
