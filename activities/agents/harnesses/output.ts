import { open, readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { z } from 'zod'

const QUOTED_BYTES = 2000

function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT') return undefined
  throw error
}

export function parseJson<T>(text: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.safeParse(JSON.parse(text)).data
  } catch {
    return undefined
  }
}

/** The lines of a JSON Lines file that fit `schema`. A killed program leaves half a line, or no file at all. */
export async function* jsonLines<T>(path: string, schema: z.ZodType<T>): AsyncGenerator<T> {
  const file = await open(path).catch(ignoreMissing)
  if (!file) return
  try {
    for await (const line of file.readLines()) {
      const value = parseJson(line, schema)
      if (value !== undefined) yield value
    }
  } finally {
    await file.close()
  }
}

/** Every JSON Lines file under `folder`. Subagents have session files of their own. */
export async function sessionFiles(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { recursive: true, withFileTypes: true }).catch(ignoreMissing)) ?? []
  // The agent writes this folder, and opening a pipe would never return.
  return entries
    .filter((entry) => entry.isFile() && entry.name.endsWith('.jsonl'))
    .map(({ parentPath, name }) => join(parentPath, name))
    .sort()
}

async function endOfFile(path: string): Promise<string> {
  const file = await open(path).catch(ignoreMissing)
  if (!file) return ''
  try {
    const position = Math.max(0, (await file.stat()).size - QUOTED_BYTES)
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(QUOTED_BYTES), position })
    return buffer.toString('utf8', 0, bytesRead).trim()
  } finally {
    await file.close()
  }
}

/** How a program ended that gave no account of it, with the end of its stderr. */
export async function describeExit(program: string, logDir: string, exitCode: number | null): Promise<string> {
  const how = exitCode === null ? 'was killed' : `exited with status ${exitCode}`
  const stderr = await endOfFile(join(logDir, 'stderr.log'))
  return `${program} ${how} before it finished${stderr ? `: ${stderr}` : ''}`
}
