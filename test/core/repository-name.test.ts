import fc from 'fast-check'
import { expect, test } from 'vitest'
import { PROJECT_NAME } from '../../core/config/schema.ts'
import { projectNameFor, repoOf } from '../../core/repository-name.ts'

test.each([
  'https://example.com/Owner/Name',
  'https://example.com/owner/name.git/',
  'https://user:p@ss@example.com:8443/owner/name.git?token=secret',
  'ssh://git@example.com:22/owner/name.git',
  'git@example.com:owner/name.git',
  'example.com:/owner/name',
])('%s is example.com/owner/name', (remote) => expect(repoOf(remote)).toBe('example.com/owner/name'))

test('a local remote stays a path', () =>
  expect(['/srv/My:Repo.git', '../other', 'file:///srv/Repo'].map(repoOf)).toEqual([
    '/srv/My:Repo.git',
    '../other',
    '/srv/Repo',
  ]))

test.each([
  ['my_repo.js', 'my_repo.js'],
  ['Café project (2)', 'Cafe-project-2'],
  ['.dotfiles', 'dotfiles'],
  ['cargo.lock', 'cargo-lock'],
  ['圧縮', 'project'],
])('the folder %s names the project %s', (folder, name) => expect(projectNameFor(folder)).toBe(name))

test('any folder gives a name that fits a ref', () => {
  const folders = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string({ maxLength: 120, size: 'max' }))
  fc.assert(
    fc.property(folders, (folder) => PROJECT_NAME.test(projectNameFor(folder))),
    { seed: 7 },
  )
})
