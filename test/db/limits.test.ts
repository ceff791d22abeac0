import { createReadStream, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { LIMITS, size } from '../../core/limits.ts'
import { escalate } from '../../db/comments.ts'
import { openClient } from '../../db/connection.ts'
import { openDatabase } from '../../db/database.ts'
import { useLedger } from './ledger.ts'

const ledger = useLedger()
const { pawl } = ledger

test("Postgres refuses an agent's long text, and cuts the daemon's", async () => {
  const project = await ledger.project()
  await project.idea()
  const [worker] = await project.turn()
  await pawl.sql("UPDATE workers SET files = 'ideas' WHERE id = $1", worker.id)
  // The name that it signs with gains it nothing.
  const agent = await openClient((await ledger.login(worker)).url, 'daemon')
  const daemon = openDatabase(pawl.databaseUrl(), 'daemon')
  onTestFinished(() => Promise.all([agent.end(), daemon.destroy()]))
  const full = 'é'.repeat(LIMITS.text / 2)
  for (const statement of [
    'INSERT INTO comments (body) VALUES ($1)',
    "INSERT INTO ideas (title, plan) VALUES ('Long', $1)",
    "INSERT INTO techniques (title, mechanism) VALUES ('Long', $1)",
  ]) {
    await agent.query(statement, [full])
    await expect(agent.query(statement, [`${full}.`])).rejects.toThrow(
      `has 257 KB, and the limit is ${size(LIMITS.text)}`,
    )
  }
  await escalate(daemon, project.id, 'long', '😀'.repeat(LIMITS.text))
  const [{ body }] = await project.rows('comments', "key = 'long'")
  expect(body).toMatch(/😀 \[cut\]$/)
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(LIMITS.text)
})

test('an endless stdin is refused', async () => {
  const { exitCode, stderr } = await pawl.attempt(['comment', '-'], { input: createReadStream('/dev/zero') })
  expect([exitCode, stderr]).toEqual([1, 'The text on stdin is larger than 16 MB.\nShorten it.'])
})

test.each(['pawl.toml', 'brief.md'])('a huge %s is refused unread', async (file) => {
  const project = pawl.project()
  // Sparse, and more than Node can read at once.
  truncateSync(join(project.root, file), 2 ** 32)
  const { exitCode, stderr } = await project.attempt(['init'])
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`${file} is larger than 1 MB`)])
})
