import { expect, test } from 'vitest'
import { bubblewrapArguments, programFolders } from '../../core/sandbox.ts'

/** What follows the fixed part. Bubblewrap mounts in this order, so a later mount covers an earlier one. */
function mounts(walls) {
  const all = bubblewrapArguments(
    walls.map(([access, path]) => ({ access, path })),
    '/work',
  )
  return all.slice(all.indexOf('/proc') + 1, all.indexOf('--chdir')).join(' ')
}

test('without walls the machine is read-only, other processes are out of sight, and root has no privileges', () => {
  const all = bubblewrapArguments([], '/work').join(' ')
  for (const part of ['--ro-bind / /', '--unshare-pid', '--cap-drop ALL', '--die-with-parent'])
    expect(all).toContain(part)
  expect(all).toMatch(/--chdir \/work --$/)
})

test('the deeper path wins, in whatever order the walls are given', () => {
  const walls = [
    ['hide_file', '/home/runs/1/key'],
    ['write', '/home/runs/1'],
    ['hide_folder', '/home'],
    ['read', '/home/runs'],
  ]
  const expected =
    '--tmpfs /home --ro-bind /home/runs /home/runs --bind /home/runs/1 /home/runs/1 --dev-bind /dev/null /home/runs/1/key'
  expect([mounts(walls), mounts(walls.toReversed())]).toEqual([expected, expected])
})

test.each([
  ['hide_folder', 'read', '--ro-bind /data /data'],
  ['read', 'write', '--bind /data /data'],
])('for one path, %s gives way to %s', (weaker, stronger, expected) => {
  const walls = [weaker, stronger].map((access) => [access, '/data'])
  expect([mounts(walls), mounts(walls.toReversed())]).toEqual([expected, expected])
})

test('a program in a cache closes the top folder that holds it, and no other', () => {
  const programs = ['/u/.npm/_npx/1/node_modules/pawl', '/u/.cache/pypoetry/env/bin', '/u/.cache-old/bin', '/usr/bin']
  expect(programFolders(['/u/.cache', '/u/.npm'], programs)).toEqual(['/u/.cache/pypoetry', '/u/.npm/_npx'])
})
