import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { useSharedInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

const pawl = useSharedInstallation()

const TITLE = '--amend $(touch owned) é "x"'

test('ships one commit a keep, extends the branch later, and leaves what is the user’s alone', async () => {
  const project = await pawl.project().init()
  const { git, name, root } = project
  const branch = `pawl/${name}`
  const start = git('rev-parse', 'HEAD')
  const refusal = async (...flags) => {
    const { exitCode, stderr } = await project.attempt(['ship', ...flags])
    expect(exitCode).toBe(1)
    return stderr
  }
  const sameTreeAsHead = () =>
    expect(git('rev-parse', `${branch}^{tree}`)).toBe(git('rev-parse', `refs/pawl/${name}/head^{tree}`))
  expect(await project.pawl(['ship'])).toContain('has no keeps')

  const hypothesis = 'Because.\n\nSigned-off-by: Nobody <nobody@example.com>'
  await project.idea('reach working; wait_for first; gain a 10', { title: TITLE, hypothesis })
  await project.idea('reach working; wait_for second; gain b 0; gain b 20', { title: 'Twenty' })
  await project.start()
  await project.reached('working', 2)
  project.open('first')
  await expect.poll(() => project.rows('heads')).toHaveLength(2)
  git('config', 'user.name', 'A User')
  git('config', 'user.email', 'user@example.com')
  const hooked = join(root, '.git/hooked')
  const hook = join(root, '.git/hooks/reference-transaction')
  writeFileSync(hook, `#!/bin/sh\ntouch ${hooked}`, { mode: 0o755 })
  project.write({ staged: 'mine' })
  git('add', 'staged')
  const mine = () => [readFileSync(join(root, '.git/index')), git('rev-parse', 'main'), project.read('staged')]
  const before = mine()

  const first = await project.json(['ship'])
  expect(first).toMatchObject({ branch, change: 'created', checkout: { branch: 'main', merge: 'fast-forward' } })
  expect(mine()).toEqual(before)
  expect(existsSync(hooked)).toBe(false)

  project.open('second')
  await project.stopped()
  git('commit', '-qm', 'Move on')
  const said = await project.pawl(['ship'])
  expect(said).toContain(`Added 1 commit to ${branch}`)
  expect(said).toMatch(/main has moved on by 1 commit, which the gain was measured without.*\n.*would be clean/)
  expect(said).toContain(`git merge ${branch}`)
  sameTreeAsHead()
  expect((await project.rows('candidates')).at(-1).origin).toBe('merge')
  expect(git('log', '--format=%P %an %s', `${start}..${branch}`).split('\n')).toEqual([
    `${first.commit} A User Twenty`,
    `${start} A User ${TITLE}`,
  ])
  expect(git('log', '-1', '--format=%b', branch)).toMatch(/Verdict: keep.*11.*Audit.*from 1 to 31/s)
  expect(git('log', '-1', '--format=%(trailers:keyonly)', first.commit)).toBe('Pawl-Project\nPawl-Candidate\n')
  const tip = git('rev-parse', branch)
  expect(await project.json(['ship'])).toMatchObject({ change: 'unchanged', commit: tip })

  const elsewhere = join(scratch(), 'review')
  git('worktree', 'add', '-q', elsewhere, branch)
  expect(await refusal('--force')).toContain(`checked out in ${elsewhere}`)
  git('-C', elsewhere, 'commit', '-q', '--amend', '-m', 'Reworded')
  git('worktree', 'remove', elsewhere)
  expect(await refusal()).toContain('1 commit that Pawl did not make')
  project.write({ 'points/b': '3\n' })
  git('add', 'points')
  git('commit', '-qm', 'Clash')
  expect(await project.json(['ship', '--force'])).toMatchObject({
    commit: tip,
    checkout: { merge: 'conflict', conflicts: ['points/b'], unmeasured_commits: 2 },
  })

  git('branch', '-D', branch)
  git('branch', 'pawl')
  expect(await refusal()).toContain('git branch -m pawl')
  expect(await refusal('--branch=-D')).toContain('cannot be the name')
  git('reset', '-q', '--hard', tip)
  expect(await project.json(['ship', '--branch', 'other'])).toMatchObject({
    commit: tip,
    checkout: { merge: 'merged' },
  })

  // The new baseline is a tree that the ledger knows under an agent's commit.
  await project.init('--baseline', 'HEAD')
  await project.idea('pawl ship 2> workspace/refused; gain c 1')
  await project.finish()
  expect(project.read('workspace/refused')).toContain('An agent may not')
  expect(await project.json(['ship', '--branch', 'other'])).toMatchObject({ baseline: tip, change: 'extended' })
})
