import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll } from 'vitest'

const folders = []

// Registered on import, so it runs after the importing file's own hooks have stopped what uses the folders.
afterAll(() => {
  if (process.env.KEEP_SCRATCH) return console.log(folders.join('\n'))
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
})

/** An empty folder that is removed after the test file. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'pawl-')))
  folders.push(folder)
  return folder
}
