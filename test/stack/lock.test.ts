import { once } from 'node:events'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withLock } from '../../worker/stack/lock.ts'
import { buildDriver, newHome } from './support.ts'

test('holders take turns', async () => {
  const home = newHome()
  const counter = join(home.root, 'counter')
  await withLock(home, 'counter', () => writeFile(counter, '0'))
  const increment = async () => writeFile(counter, String(Number(await readFile(counter, 'utf8')) + 1))
  await Promise.all(Array.from({ length: 8 }, () => withLock(home, 'counter', increment)))
  expect(await readFile(counter, 'utf8')).toBe('8')
})

test('a failure is passed on and frees the lock, and other names are not held up', async () => {
  const home = newHome()
  await expect(withLock(home, 'one', () => Promise.reject(new Error('broken')))).rejects.toThrow('broken')
  expect(await withLock(home, 'one', () => withLock(home, 'two', () => 'both'))).toBe('both')
})

test('a holder that is killed holds up the next for seconds only', async () => {
  const home = newHome()
  const holder = (await buildDriver()).start('hold-lock', home, { reject: false })
  await once(holder.stdout, 'data')
  holder.kill('SIGKILL')
  expect((await holder).signal).toBe('SIGKILL')
  const killedAt = performance.now()
  expect(await withLock(home, 'held', () => performance.now() - killedAt)).toBeLessThan(15_000)
})
