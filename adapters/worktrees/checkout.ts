import { cpSync, existsSync, mkdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { isHostFault, messageOf } from '../../core/errors.ts'
import { filtersToRun, type Repository } from '../../core/survey.ts'
import { isFolder, removeFolder } from '../files/files.ts'
import { findCommit } from '../git/commits.ts'
import { GitRefusal, git, gitList, tryGit } from '../git/git.ts'
import { openRepository } from '../git/repository.ts'
import { removeTouchedFiles } from './clean.ts'
import { addCopies, addLinks, timeOfCopies, UnfitCommit } from './copies.ts'
import { type GitFolder, hasSameSettings, resetOwnGitFolder, sharedRefs, writeGitFolder } from './git-folder.ts'
import type { Worktree } from './pool.ts'
import { type BuiltFrom, dateSources } from './times.ts'

export interface Contents {
  readonly repository: Repository
  readonly commit: string
  /** A tree whose files are laid over the commit's, and paths that are taken away. */
  readonly overlay?: { readonly tree: string; readonly without: readonly string[] }
  readonly link: readonly string[]
  readonly copy: readonly string[]
  /** Paths that `addLinks` may get later, which git must not see either. */
  readonly laterLinks?: readonly string[]
}

interface Submodule {
  readonly path: string
  readonly commit: string
  /** The user's own checkout of it, if they have one that holds the commit. */
  readonly source: Repository | undefined
}

async function checkoutHolding(root: string, commit: string): Promise<Repository | undefined> {
  if (!existsSync(join(root, '.git'))) return undefined
  return (await findCommit({ cwd: root }, commit)) ? openRepository(root, commit) : undefined
}

async function* submodulesOf({ root, gitDir }: Repository, parent: string): AsyncGenerator<Submodule> {
  for (const entry of await gitList({ gitDir }, ['ls-tree', '-r', '-d', '-z', parent])) {
    const [, commit, path] = /^\d+ commit (\w+)\t(.*)$/s.exec(entry) ?? []
    if (!commit || !path) continue
    const source = await checkoutHolding(join(root, path), commit)
    yield { path, commit, source }
  }
}

async function fillSubmodules(tree: string, repository: Repository, parent: string): Promise<void> {
  if (!existsSync(join(tree, '.gitmodules'))) return
  for await (const { path, commit, source } of submodulesOf(repository, parent)) {
    // One outside a sparse checkout has no folder.
    if (!source || !isFolder(join(tree, path))) continue
    const place = { gitDir: join(tree, path, '.git'), workTree: join(tree, path) }
    writeGitFolder(place.gitDir, { repository: source, commit, hidden: [], refs: await sharedRefs(source) })
    await git(place, ['read-tree', '-u', '--reset', commit])
    await fillSubmodules(place.workTree, source, commit)
  }
}

/** What decides the times of the files. */
interface Dates {
  readonly copiedAt: number
  readonly built: BuiltFrom | undefined
}

async function writeFiles(worktree: Worktree, contents: Contents & Dates): Promise<void> {
  const { repository, commit, overlay, copiedAt, built } = contents
  const place = { gitDir: worktree.gitDir, workTree: worktree.tree }
  await git(place, ['read-tree', '-u', '--reset', commit])
  if (overlay?.without.length) await git(place, ['rm', '-qf', '--sparse', '--ignore-unmatch', '--', ...overlay.without])
  if (overlay)
    await git(place, ['restore', '--overlay', '--staged', '--worktree', `--source=${overlay.tree}`, '--', '.'])
  if (await dateSources(worktree.tree, copiedAt, built))
    await tryGit(place, ['update-index', '-q', '--ignore-submodules', '--refresh'])
  // What is written after this copy is removed before the next checkout.
  cpSync(join(worktree.gitDir, 'index'), worktree.index, { preserveTimestamps: true })
  if (!existsSync(join(worktree.tree, '.gitmodules'))) return
  await fillSubmodules(worktree.tree, repository, commit)
  await dateSources(worktree.tree, copiedAt, built)
}

/** Writes only the files that differ from the last checkout. Gives whether that could be done. */
async function recycle(worktree: Worktree, folder: GitFolder, contents: Contents & Dates): Promise<boolean> {
  if (!isFolder(worktree.tree) || !existsSync(worktree.index) || !hasSameSettings(worktree.gitDir, folder)) return false
  const place = { gitDir: worktree.gitDir, workTree: worktree.tree }
  try {
    resetOwnGitFolder(worktree.gitDir, folder)
    // Attributes decide how files are written, also those that stay the same.
    const changed = await gitList(place, ['diff-index', '--cached', '--name-only', '-z', contents.commit])
    if (changed.some((path) => basename(path) === '.gitattributes')) return false
    await removeFolder(join(worktree.tree, '.git'))
    await git(place, ['clean', '-ffdxq'])
    await removeTouchedFiles(worktree)
    await writeFiles(worktree, contents)
    return true
  } catch {
    // Its last user left something that cannot be undone.
    return false
  }
}

async function startAfresh(worktree: Worktree, folder: GitFolder, contents: Contents & Dates): Promise<void> {
  for (const path of [worktree.index, worktree.gitDir, worktree.tree]) await removeFolder(path)
  mkdirSync(worktree.tree, { recursive: true })
  writeGitFolder(worktree.gitDir, folder)
  try {
    await writeFiles(worktree, contents)
  } catch (error) {
    const refused = error instanceof GitRefusal && !isHostFault(error)
    throw refused && (await findCommit(contents.repository, contents.commit))
      ? new UnfitCommit(messageOf(error))
      : error
  }
}

/** Makes the worktree indistinguishable from a new one that holds these contents. */
export async function checkOut(worktree: Worktree, contents: Contents, built?: BuiltFrom): Promise<void> {
  const { repository, commit, link, copy, laterLinks = [] } = contents
  const folder: GitFolder = { repository, commit, hidden: [...link, ...copy, ...laterLinks], index: worktree.index }
  const dated = { ...contents, built, copiedAt: await timeOfCopies(repository, copy) }
  const refs = await sharedRefs(repository)
  if (!(await recycle(worktree, folder, dated))) await startAfresh(worktree, folder, dated)
  writeGitFolder(join(worktree.tree, '.git'), { ...folder, refs })
  await addLinks(worktree, repository, link)
  await addCopies(worktree, repository, copy, dated.copiedAt)
}

async function missingSubmodules(repository: Repository, parent: string): Promise<string[]> {
  const missing: string[] = []
  for await (const { path, commit, source } of submodulesOf(repository, parent)) {
    if (source) missing.push(...(await missingSubmodules(source, commit)).map((inner) => join(path, inner)))
    else if (!repository.settings?.sparse || existsSync(join(repository.root, path))) missing.push(path)
  }
  return missing
}

/** What would be absent from a worktree of the commit. */
export async function checkoutProblems(repository: Repository, commit: string): Promise<string[]> {
  const problems = (await missingSubmodules(repository, commit)).map(
    (path) => `The submodule ${path} is not checked out.\nRun \`git submodule update --init --recursive\`.`,
  )
  if (repository.usesLfs && (await tryGit({ cwd: '/' }, ['lfs', 'version'])).code !== 0)
    problems.push(
      'The repository keeps files in Git LFS, which is not installed.\nInstall git-lfs, then run `git lfs pull`.',
    )
  else if (
    repository.usesLfs &&
    !existsSync(join(repository.gitDir, 'lfs', 'objects')) &&
    (await git(repository, ['lfs', 'ls-files', commit]))
  )
    problems.push('The files that the repository keeps in Git LFS are not downloaded.\nRun `git lfs pull`.')
  const running = filtersToRun(repository)
  // Git skips a filter that is not defined, which is harmless unless it is one that encrypts.
  for (const filter of repository.settings?.filters ?? [])
    if (/crypt|sops|secret|vault|(^|-)age(nix)?$/i.test(filter.name) && !running.includes(filter))
      problems.push(
        `Git's attributes name the filter "${filter.name}", which this checkout has not set up, so a new secret file would be committed in clear.\nUnlock the checkout first, as with \`git-crypt unlock\`.`,
      )
  return problems
}
