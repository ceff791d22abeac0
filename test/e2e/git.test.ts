import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { expect, test } from 'vitest'
import which from 'which'
import { useSharedInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

const pawl = useSharedInstallation()

const ONE_AT_A_TIME = { roles: { worker: { max_concurrent: 1 } } }
const TITLE = "$(touch x) `touch y` '; -- <script>"

/** All that a user would notice, read without refreshing the index. */
function checkoutState(project, gitDir = join(project.root, '.git')) {
  return {
    index: readFileSync(join(gitDir, 'index')).toString('base64'),
    head: readFileSync(join(gitDir, 'HEAD'), 'utf8'),
    status: project.git('--no-optional-locks', 'status', '--porcelain'),
    diff: project.git('diff-index', '-p', 'HEAD'),
    refs: project.git('for-each-ref', 'refs/heads', 'refs/stash', 'refs/tags'),
  }
}

async function twoGainsAtOnce(project, first, second, columns) {
  await project.idea(`reach working; wait_for go; ${first}`, columns)
  await project.idea(`reach working; wait_for go; ${second}`)
  await project.start()
  await project.reached('working', 2)
  project.open('go')
  await project.stopped()
}

test('a dirty, detached checkout with an odd path, a hanging signer, failing hooks and no identity', async () => {
  const home = scratch()
  const project = pawl.project({
    folder: 'mon dépôt (1)',
    files: { '.gitignore': 'data/\n', 'data/big': 'precious\n' },
    config: { link: ['data'], evaluate: 'cat data/big && sh evaluate.sh' },
    env: { HOME: home },
  })
  project.write({ 'points/base': '2\n' })
  project.git('stash')
  project.git('switch', '--detach')
  project.write({ 'points/base': '500\n', 'points/staged': '70\n', notes: 'untracked\n' })
  project.git('add', 'points/staged')
  const hostile = `[commit]\ngpgsign = true\n[gpg]\nprogram = ${home}/hooks/sign\n[core]\nhooksPath = ${home}/hooks\n[user]\nuseConfigOnly = true\n`
  mkdirSync(join(home, 'hooks'))
  writeFileSync(join(home, 'hooks/sign'), '#!/bin/sh\nexec sleep 100\n', { mode: 0o755 })
  for (const hook of ['pre-commit', 'post-checkout', 'reference-transaction'])
    writeFileSync(join(home, 'hooks', hook), '#!/bin/sh\nexit 1\n', { mode: 0o755 })
  for (const config of [join(home, '.gitconfig'), join(project.root, '.git/config')]) appendFileSync(config, hostile)
  const before = checkoutState(project)

  const { stdout, stderr } = await project.attempt(['init', '--json'])
  expect(stderr).toMatch(/Uncommitted changes are not in the baseline: .*points\/base/)
  project.id = JSON.parse(stdout).id
  await twoGainsAtOnce(project, 'cp data/big seen; echo 3 > points/a', 'gain b 4', { title: TITLE })

  const files = project.git('ls-tree', '-r', '--name-only', `refs/pawl/${project.name}/head`).split('\n')
  expect(files).toEqual([
    '.gitignore',
    'brief.md',
    'evaluate.sh',
    'pawl.toml',
    'points/a',
    'points/b',
    'points/base',
    'seen',
  ])
  expect((await project.measurements()).at(-1).metrics).toEqual({ score: 8 })
  expect(project.read('data/big')).toBe('precious\n')
  expect(checkoutState(project)).toEqual(before)

  const [titled] = await project.rows('candidates', "origin = 'run' AND summary <> 'Set b to 4'")
  expect([titled.summary, project.git('log', '-1', '--format=%s', titled.commit_sha)]).toEqual([TITLE, TITLE])
  expect(await project.pawl(['idea', 'list'])).toContain(TITLE)
  const made = readdirSync(pawl.home.worktrees, { recursive: true }).filter((path) => /\/[xy]$/.test(path))
  expect(made).toEqual([])
})

test('a linked worktree of a shallow clone, which then moves to another folder', async () => {
  const origin = pawl.project()
  origin.git('commit', '--allow-empty', '-m', 'Second')
  const clone = join(scratch(), 'clone')
  origin.git('clone', '--depth=1', `file://${origin.root}`, clone)
  // The project's own helpers then work on the linked worktree.
  rmSync(origin.root, { recursive: true })
  mkdirSync(origin.root)
  origin.git('-C', clone, 'worktree', 'add', origin.root)
  const gitDir = join(clone, '.git/worktrees/repo')
  const before = checkoutState(origin, gitDir)
  await origin.init()
  await twoGainsAtOnce(origin, 'git log && gain a 1', 'gain b 2')

  expect(['a', 'b'].map((file) => origin.headFile(`points/${file}`))).toEqual(['1', '2'])
  expect(checkoutState(origin, gitDir)).toEqual(before)

  await origin.idea('gain c 3')
  const moved = join(scratch(), 'moved')
  renameSync(origin.root, moved)
  await pawl.pawl(['run'], { cwd: moved })
  expect(await origin.row()).toMatchObject({ path: moved })
  expect((await origin.measurements()).at(-1).metrics).toEqual({ score: 7 })
})

test('a folder that is no repository, or has no commit, gets one clear message', async () => {
  const cwd = scratch()
  const init = async () => {
    const { exitCode, all } = await pawl.attempt(['init'], { cwd })
    return `${exitCode} ${all}`
  }
  expect(await init()).toMatch(/^1 .*is not in a git checkout.\n.*git init.*$/)
  execaSync('git', ['init'], { cwd })
  expect(await init()).toMatch(/^1 .*has no commit yet.\nCommit your files first.*$/)
})

test('a submodule is refused with the cure until it is checked out, and then it is in the worktrees', async () => {
  const library = pawl.project()
  const project = pawl.project({ config: { evaluate: 'test -e lib/brief.md && sh evaluate.sh' } })
  const submodule = (...args) => project.git('-c', 'protocol.file.allow=always', 'submodule', ...args)
  submodule('add', library.root, 'lib')
  project.git('commit', '-m', 'Add the library')
  submodule('deinit', '--all')
  expect(await project.attempt(['init'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('git submodule update --init'),
  })

  submodule('update', '--init')
  await project.init()
  await project.idea('cp lib/points/base points/a')
  await project.finish()
  expect(project.headFile('points/a')).toBe('1')
})

test('LFS files are in the worktrees, or without git-lfs are refused with the cure', async () => {
  const project = pawl.project({ files: { '.gitattributes': 'points/large filter=lfs -text\n' } })
  const onlyGit = scratch()
  symlinkSync(which.sync('git'), join(onlyGit, 'git'))
  expect((await project.attempt(['init'], { env: { PATH: onlyGit } })).stderr).toContain('Install git-lfs')

  project.git('lfs', 'install', '--local')
  project.write({ 'points/large': '10\n' })
  project.git('add', '--all')
  project.git('commit', '-m', 'Add a large file')
  await project.init()
  await project.idea('gain large $(($(cat points/large) * 2))')
  await project.finish()

  expect((await project.measurements()).map(({ metrics }) => metrics.score)).toEqual([11, 21])
  expect(project.headFile('points/large')).toContain('oid sha256:')
})

test('two runs that reach the same tree at once make one candidate and one evaluation', async () => {
  const log = join(scratch(), 'evaluations')
  const project = await pawl
    .project({ config: { evaluate: `echo ran >> ${log}; sh evaluate.sh`, sandbox: 'off' } })
    .init()
  await twoGainsAtOnce(project, 'gain a 5', 'echo 5 > points/a')

  expect((await project.rows('candidates')).map(({ verdict }) => verdict)).toEqual(['keep', 'keep'])
  expect((await project.rows('runs')).map(({ status }) => status)).toEqual(['succeeded', 'succeeded'])
  // The baseline, the candidate, and the audit's pair.
  expect(readFileSync(log, 'utf8')).toBe('ran\n'.repeat(4))
})

test('whatever an agent or an evaluation leaves in its worktree, the run closes and the next sees none of it', async () => {
  const litter = 'echo 900 > points/left; git update-index --skip-worktree points/base; echo 9 > points/base'
  const config = { evaluate: `sh evaluate.sh; ${litter}`, link: ['shared/data'], sandbox: 'off', ...ONE_AT_A_TIME }
  const project = await pawl.project({ config, files: { '.gitignore': 'data\n', 'shared/data/x': '' } }).init()
  const once = { max_runs: 1 }
  await project.idea('rm -rf "$PWD"', once)
  await project.idea('echo "* working-tree-encoding" > .gitattributes', once)
  await project.idea(`gain a 1; gain a 2; rm -f .git/objects/$(git rev-parse HEAD~^{tree} | sed 's,..,&/,')`)
  await project.idea('gain b 3; rm -rf .git')
  await project.idea(
    'git update-index --add --cacheinfo 120000 $(git hash-object -w /dev/null) empty; git commit -m Link',
  )
  const blocked = await project.idea('rm -r shared; echo 1 > shared; exit 1')
  await project.finish()

  const runs = await project.rows('runs')
  expect(runs.map(({ status, counts, error }) => `${status} ${counts} ${error}`)).toEqual([
    "failed true The agent's worktree cannot be read. The folder is gone.",
    expect.stringMatching(/^failed true .*cannot be read.*working-tree-encoding/s),
    ...Array(3).fill('succeeded true null'),
    expect.stringMatching(/^failed true .*status 1/),
    expect.stringMatching(/^failed true Candidate \d+ cannot be checked out/),
  ])
  expect((await project.rows('ideas', `id = ${blocked}`))[0].status).toBe('parked')
  const measured = await project.measurements()
  expect(measured.flatMap(({ error }) => error ?? [])).toEqual([expect.stringContaining('cannot be checked out')])
  // With the litter of any evaluation before it, the head would score more.
  const { head_id } = await project.row()
  expect(measured.find(({ candidate_id }) => candidate_id === head_id).metrics).toEqual({ score: 6 })
})
