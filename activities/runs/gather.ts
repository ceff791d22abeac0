import { pawlRef } from '../../core/refs.ts'
import type { Commit } from '../../core/registration.ts'
import { getCandidate } from '../../db/candidates.ts'
import { getIdea } from '../../db/ideas.ts'
import type { Candidate, Project, Run, Worker } from '../../db/tables.ts'
import { agentFolder } from '../agents/assignment.ts'
import { treeAfterSetup } from '../agents/workplace.ts'
import type { Context } from '../context.ts'
import { commitTree, copyObjects, updateRefs } from '../git/commits.ts'
import { hasStarted } from '../processes/job.ts'
import { harvest } from '../worktrees/harvest.ts'
import { worktreeAt } from '../worktrees/pool.ts'

export interface Gathered {
  readonly commit: Commit
  readonly origin: Extract<Candidate['origin'], 'run' | 'skipped' | 'recovered'>
}

/** Brings all that the agent left into the user's repository, under refs, and says what each piece is. */
export async function gatherWork(ctx: Context, project: Project, run: Run, worker: Worker): Promise<Gathered[]> {
  const folder = agentFolder(ctx.home, worker)
  if (!worker.worktree || !hasStarted(folder)) return []
  const { repository, agentLinks } = project.survey
  const base = await getCandidate(ctx.db, run.base_candidate_id)
  const start = { repository, commit: base.commit_sha, hidden: [...agentLinks, ...project.config.copy] }
  const { place, commits, tip, uncommitted } = await harvest(worktreeAt(worker.worktree), start)
  const work = commits.map((commit): Gathered => ({ commit, origin: commit.skip ? 'skipped' : 'run' }))
  const refs: Record<string, string> = {}

  const finished = worker.ending === 'finished'
  const changed = uncommitted === treeAfterSetup(folder) ? null : uncommitted
  // An agent that finds the recovered work complete has nothing to add to it, and it is still to be scored.
  const adopted = finished && commits.length === 0 && base.origin === 'recovered' ? base.tree_sha : null
  const tree = changed ?? adopted
  if (tree) {
    const { title } = await getIdea(ctx.db, run.idea_id)
    const commit = await commitTree(place, tree, [tip], finished ? title : `Unfinished: ${title}`)
    if (finished && commits.length > 0) refs[pawlRef(project.name, `r${run.id}`, 'uncommitted')] = commit.sha
    else work.push({ commit, origin: finished ? 'run' : 'recovered' })
  }

  for (const [index, { commit }] of work.entries()) refs[pawlRef(project.name, `r${run.id}`, index + 1)] = commit.sha
  if (work.length > 0) await copyObjects(place, repository, Object.values(refs), base.commit_sha)
  await updateRefs(repository, refs)
  return work
}
