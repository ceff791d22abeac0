// Fills data/ with text that is already on this machine. A data/ that has files in it is left alone.
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { filesUnder, MIN_BYTES } from './judge/blocks.mjs'

const WANTED_BYTES = 512 * 1024
const prefix = dirname(dirname(realpathSync(process.execPath)))
const npmFolders = [join(prefix, 'lib'), join(prefix, 'libexec/lib'), '/usr/local/lib', '/opt/homebrew/lib']
  .map((lib) => join(lib, 'node_modules/npm'))
  .concat('/usr/share/nodejs/npm')

/** @type {[folder: string, names: RegExp][]} prose first */
const SOURCES = [
  ['/usr/share/common-licenses', /./],
  ...npmFolders.map((npm) => [join(npm, 'docs'), /\.md$/]),
  ...npmFolders.map((npm) => [join(npm, 'man'), /\.\d$/]),
  ['/usr/share/licenses', /./],
  ['/usr/share/vim', /\.txt$/],
  ['/usr/share/man/man1', /\.1$/],
  ['/usr/share/doc', /^(copyright|README|.*\.md|.*\.txt)$/],
  [join(prefix, 'include/node'), /\.h$/],
]

/**
 * @template T
 * @param {() => T} read
 * @returns {T | undefined} nothing if it is not ours to read: there are other sources
 */
function ifReadable(read) {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** @returns {Generator<{ name: string, bytes: Buffer }>} each distinct text once */
function* texts() {
  const seen = []
  for (const [folder, names] of SOURCES) {
    for (const path of ifReadable(() => filesUnder(folder)) ?? []) {
      const bytes = names.test(basename(path)) && ifReadable(() => readFileSync(path))
      if (!bytes || bytes.length < 1024 || bytes.includes(0) || seen.some((other) => other.equals(bytes))) continue
      seen.push(bytes)
      yield { name: `${String(seen.length).padStart(3, '0')}-${basename(path)}`, bytes }
    }
  }
}

/** @returns {number} the bytes written */
function fillData() {
  mkdirSync('data', { recursive: true })
  let total = 0
  for (const { name, bytes } of texts()) {
    const part = bytes.subarray(0, WANTED_BYTES - total)
    writeFileSync(join('data', name), part)
    total += part.length
    if (total === WANTED_BYTES) break
  }
  return total
}

if (filesUnder('data').length > 0) {
  console.log('data/ already has files; leaving it as it is.')
} else {
  const total = fillData()
  console.log(`Copied ${total} bytes of text from this machine to data/.`)
  if (total < MIN_BYTES)
    console.error(`Scoring needs at least ${MIN_BYTES} bytes. Add text files of your own to data/.`)
}
