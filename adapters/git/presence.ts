import { existsSync } from 'node:fs'
import { hasCampaign } from '../../core/config/has-campaign.ts'
import type { Config } from '../../core/config/schema.ts'
import type { Loss } from '../../core/lost-repository.ts'
import { headRef, pawlRef } from '../../core/refs.ts'
import type { Repository, Survey } from '../../core/survey.ts'
import { git } from './git.ts'

/** Looks for refs that only `pawl init` writes. A step under way may put others into a new clone. */
export async function hasRefsOf({ gitDir }: Repository, config: Config): Promise<boolean> {
  const mark = hasCampaign(config) ? pawlRef(config.name, 'evaluators') : headRef(config.name)
  return (await git({ gitDir }, ['for-each-ref', '--count=1', '--format=%(refname)', mark])) !== ''
}

/** Nothing while the project's repository is where it was registered. */
export async function lossOf(project: { config: Config; survey: Survey }): Promise<Loss | undefined> {
  const { repository } = project.survey
  const parts = [repository.root, ...['HEAD', 'objects', 'refs'].map((part) => `${repository.gitDir}/${part}`)]
  if (!parts.every((path) => existsSync(path))) return 'gone'
  return (await hasRefsOf(repository, project.config)) ? undefined : 'replaced'
}

export async function hasCommits({ gitDir }: Repository, commits: readonly string[]): Promise<boolean> {
  const found = await git({ gitDir }, ['cat-file', '--batch-check'], commits.map((sha) => `${sha}\n`).join(''))
  return !/ missing$/m.test(found)
}

export async function refsOf({ gitDir }: Repository, project: string): Promise<string[]> {
  return (await git({ gitDir }, ['for-each-ref', '--format=%(refname)', pawlRef(project)])).split('\n').filter(Boolean)
}

/** A symbolic ref goes itself, and the branch that it names stays. */
export async function deleteRefs({ gitDir }: Repository, refs: readonly string[]): Promise<void> {
  await git({ gitDir }, ['update-ref', '--no-deref', '--stdin'], refs.map((ref) => `delete ${ref}\n`).join(''))
}
