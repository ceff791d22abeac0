import { execFile } from 'node:child_process'
import { rm } from 'node:fs/promises'
import { promisify } from 'node:util'

/** Never follows a link. Tools such as Go leave folders that their owner may not write. */
export async function removeFolder(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true })
  } catch {
    await promisify(execFile)('chmod', ['-R', 'u+rwX', path])
    await rm(path, { recursive: true, force: true })
  }
}
