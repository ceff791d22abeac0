import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  const named = (pattern) => readdirSync(folder).filter((file) => pattern.test(file))
  const read = (file) => readFileSync(join(folder, file), 'utf8').trim()
  const texts = named(/^(licen[cs]e|notice|copying)/i).map(read)
  // Some have their licence only as the last section of their README.
  if (texts.length === 0)
    texts.push(...named(/^readme/i).flatMap((file) => /^#+ licen[cs]e.*/ims.exec(read(file)) ?? []))
  return [`${name} ${version} (${license})`, ...texts].join('\n\n')
}

/** The licences of the packages that these bundled files come from. */
export function noticesFor(root, files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))
  const notices = new Set([...folders].sort().map((folder) => noticeOf(join(root, folder))))
  return `${["Pawl's bundle holds code of these packages.", ...notices].join(`\n\n${'-'.repeat(80)}\n`)}\n`
}
