import { mkdirSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { messageOf } from '../../../core/errors.ts'
import { quoteEnd } from '../log.ts'
import type { Installer } from './provide.ts'

const ARCHIVE_URL = 'https://temporal.download/cli/archive/v1.7.0'
const DOWNLOAD_TIMEOUT_MS = 15 * 60_000

async function download(url: URL, file: string): Promise<void> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) }).catch((error: Error) => {
    // fetch itself only ever says "fetch failed".
    throw new Error(messageOf(error.cause ?? error))
  })
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`)
  await writeFile(file, response.body)
}

/** The archive that Temporal publishes, or a mirror of it. */
export function temporalDownload(): Installer {
  const base = process.env.PAWL_TEMPORAL_DOWNLOAD_URL || ARCHIVE_URL
  const install = async (prefix: string): Promise<void> => {
    const url = new URL(base)
    url.searchParams.set('platform', process.platform)
    url.searchParams.set('arch', process.arch === 'x64' ? 'amd64' : process.arch)
    const [bin, archive] = [join(prefix, 'bin'), join(prefix, 'temporal.tar.gz')]
    mkdirSync(bin, { recursive: true })
    await download(url, archive)
    const tar = await execa('tar', ['--no-same-owner', '-xzf', archive, '-C', bin, 'temporal'], { reject: false })
    if (tar.failed) throw new Error(`tar said\n${quoteEnd(tar.stderr || (tar.shortMessage ?? ''))}`)
    await rm(archive)
  }
  return { source: `from ${base}`, install }
}
