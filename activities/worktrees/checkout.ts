import { constants, cpSync, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { cp, realpath } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Repository } from '../../core/survey.ts'
import { git, gitList } from '../git/git.ts'
import { type GitFolder, writeGitFolder } from './git-folder.ts'
import type { Worktree } from './pool.ts'
import { removeFolder } from './remove.ts'

export interface Contents {
  readonly repository: Repository
  readonly commit: string
  /** A tree whose files are laid over the commit's, and paths that are taken away. */
  readonly overlay?: { readonly tree: string; readonly without: readonly string[] }
  readonly link: readonly string[]
  readonly copy: readonly string[]
}

interface Folder {
  readonly path: string
  readonly submodule: string | null
}

export async function foldersIn(gitDir: string, commit: string): Promise<Folder[]> {
  const entries = await gitList({ gitDir }, ['ls-tree', '-r', '-d', '-z', commit])
  return entries.map((entry) => {
    const [, type, sha = '', path = ''] = /^\d+ (\w+) (\w+)\t(.*)$/s.exec(entry) ?? []
    return { path, submodule: type === 'commit' ? sha : null }
  })
}

/** The user's own checkout of a submodule, if they have one. */
export async function submoduleOf(repository: Repository, path: string): Promise<Repository | undefined> {
  const root = join(repository.root, path)
  if (!existsSync(join(root, '.git'))) return undefined
  const gitDir = await git({ cwd: root }, ['rev-parse', '--path-format=absolute', '--git-common-dir'])
  return { root, gitDir, usesLfs: existsSync(join(gitDir, 'lfs')) }
}

/** Git's clean passes over anything named `.git`, and leaves submodules to themselves. */
async function resetFolders(tree: string, repository: Repository, commit: string): Promise<void> {
  for (const { path, submodule } of await foldersIn(repository.gitDir, commit)) {
    const folder = join(tree, path)
    if (existsSync(join(folder, '.git'))) await removeFolder(join(folder, '.git'))
    if (!submodule) continue
    await removeFolder(folder)
    mkdirSync(folder)
    const source = await submoduleOf(repository, path)
    const place = { gitDir: join(folder, '.git'), workTree: folder }
    if (!source || !(await git(source, ['cat-file', '--batch-check'], submodule)).includes(' commit ')) continue
    writeGitFolder(place.gitDir, { repository: source, commit: submodule, hidden: [] })
    await git(place, ['read-tree', '-u', '--reset', submodule])
    await resetFolders(folder, source, submodule)
  }
}

async function resetFiles(worktree: Worktree, folder: GitFolder, { overlay }: Contents): Promise<void> {
  const place = { gitDir: worktree.gitDir, workTree: worktree.tree }
  mkdirSync(worktree.tree, { recursive: true })
  await removeFolder(join(worktree.tree, '.git'))
  writeGitFolder(worktree.gitDir, folder)
  // Before the checkout, so that a leftover .gitattributes has no say in it.
  await git(place, ['clean', '-ffdxq'])
  await git(place, ['read-tree', '-u', '--reset', folder.commit])
  await resetFolders(worktree.tree, folder.repository, folder.commit)
  if (overlay?.without.length) await git(place, ['rm', '-qf', '--ignore-unmatch', '--', ...overlay.without])
  if (overlay)
    await git(place, ['restore', '--overlay', '--staged', '--worktree', `--source=${overlay.tree}`, '--', '.'])
  cpSync(join(worktree.gitDir, 'index'), worktree.index, { preserveTimestamps: true })
}

/** Clears the way for a link or a copy. The commit is an agent's, so the way may lead out of the worktree. */
async function vacate(tree: string, path: string): Promise<string> {
  const target = join(tree, path)
  for (let parent = dirname(target); parent !== tree; parent = dirname(parent))
    if (existsSync(parent) && realpathSync(parent) !== join(realpathSync(tree), parent.slice(tree.length)))
      throw new Error(`${path} cannot be linked or copied: the commit has a symlink on the way to it.`)
  mkdirSync(dirname(target), { recursive: true })
  await removeFolder(target)
  return target
}

/** Makes the worktree indistinguishable from a new one that holds these contents. */
export async function checkOut(worktree: Worktree, contents: Contents): Promise<void> {
  const { repository, commit, link, copy } = contents
  const folder: GitFolder = { repository, commit, hidden: [...link, ...copy], index: worktree.index }
  try {
    await resetFiles(worktree, folder, contents)
  } catch {
    // Its last user left something that git cannot undo.
    rmSync(worktree.index, { force: true })
    await removeFolder(worktree.tree)
    await resetFiles(worktree, folder, contents)
  }
  writeGitFolder(join(worktree.tree, '.git'), folder)
  for (const path of link) symlinkSync(join(repository.root, path), await vacate(worktree.tree, path))
  const copying = {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
  }
  for (const path of copy)
    await cp(await realpath(join(repository.root, path)), await vacate(worktree.tree, path), copying)
}
