import { execFileSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, renameSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { listFolder } from '../../activities/files.ts'
import { git } from '../../activities/git/git.ts'
import { shipped } from '../../activities/package-root.ts'
import { checkGit } from '../../activities/register/repository.ts'
import { configFileIn } from '../../activities/register/survey.ts'
import { PawlError } from '../../core/errors.ts'
import { usageError } from '../arguments.ts'

/** True if it wrote the file, which it never does over another. */
export function writeTemplate(root: string, file: string): boolean {
  if (existsSync(join(root, file))) return false
  copyFileSync(shipped('templates', file), join(root, file))
  return true
}

function isEmpty(folder: string): boolean {
  return listFolder(folder).every((name) => name === '.git' || name === '.DS_Store')
}

/** Makes a repository of the example, and gives its folder. One that is already there is left as it is. */
export async function createExample(name: string, path: string | undefined): Promise<string> {
  const examples = listFolder(shipped('examples'))
  if (!examples.includes(name)) throw usageError(`There is no example "${name}". Choose one of ${examples.join(', ')}.`)
  const folder = resolve(path ?? (isEmpty('.') ? '.' : name))
  if (configFileIn(folder)) return folder
  if (!isEmpty(folder)) throw new PawlError(`${folder} already holds files.\nGive the example a new or empty folder.`)
  await checkGit()
  cpSync(shipped('examples', name), folder, { recursive: true })
  // npm leaves files named .gitignore out of a package.
  if (existsSync(join(folder, 'gitignore'))) renameSync(join(folder, 'gitignore'), join(folder, '.gitignore'))
  if (existsSync(join(folder, 'prepare.mjs')))
    execFileSync(process.execPath, ['prepare.mjs'], { cwd: folder, stdio: ['ignore', 2, 2] })
  for (const args of [
    ['init', '--quiet', '--initial-branch=main'],
    ['add', '--all'],
    ['commit', '--quiet', '-m', `Start the ${name} example`],
  ])
    await git({ cwd: folder }, args)
  return folder
}
