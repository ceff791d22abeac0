import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Repository } from '../../core/survey.ts'
import { GIT_IDENTITY } from '../git/git.ts'

const BRANCH = 'refs/heads/work'

export interface GitFolder {
  readonly repository: Repository
  readonly commit: string
  /** Paths that git must not see, such as links. */
  readonly hidden: readonly string[]
  /** An index to start from. Its time is kept, which is how git notices edits made in the same second. */
  readonly index?: string
}

function config({ repository, commit }: GitFolder): string {
  const sha256 = commit.length === 64
  return [
    `[core]\nrepositoryformatversion = ${sha256 ? 1 : 0}\nbare = false\nhooksPath = /dev/null\nfsmonitor = false`,
    'autocrlf = false\neditor = true',
    `[user]\nname = ${GIT_IDENTITY.name}\nemail = ${GIT_IDENTITY.email}`,
    '[commit]\ngpgsign = false\n[tag]\ngpgsign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false',
    sha256 ? '[extensions]\nobjectformat = sha256' : '',
    repository.usesLfs ? `[lfs]\nstorage = ${JSON.stringify(join(repository.gitDir, 'lfs'))}` : '',
    repository.usesLfs
      ? '[filter "lfs"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process\nrequired = true'
      : '',
  ].join('\n')
}

/** Writes a new git folder that borrows the repository's objects and shares nothing else: no stash, branch or config. */
export function writeGitFolder(path: string, folder: GitFolder): void {
  const { repository, commit, hidden, index } = folder
  const files = {
    HEAD: `ref: ${BRANCH}`,
    [BRANCH]: commit,
    config: config(folder),
    'objects/info/alternates': join(repository.gitDir, 'objects'),
    // Without a final slash, which would not match a symlink.
    'info/exclude': hidden.map((each) => `/${each.replace(/[*?[\\ ]/g, '\\$&')}`).join('\n'),
  }
  rmSync(path, { recursive: true, force: true })
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true })
    writeFileSync(join(path, name), `${content}\n`)
  }
  for (const [from, name] of [
    [join(repository.gitDir, 'shallow'), 'shallow'],
    [index, 'index'],
  ] as const)
    if (from && existsSync(from)) cpSync(from, join(path, name), { preserveTimestamps: true })
}
