import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** @typedef {{ name: string, bytes: Buffer }} Block */

const BLOCKS = 64
export const MIN_BYTES = BLOCKS * 1024

/**
 * The files under a folder, in a fixed order. Hidden ones, such as .DS_Store, are no part of the data.
 * @param {string} folder
 * @returns {string[]}
 */
export function filesUnder(folder) {
  if (!existsSync(folder)) return []
  const names = readdirSync(folder).filter((name) => !name.startsWith('.'))
  return names.sort().flatMap((name) => {
    const path = join(folder, name)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isDirectory()) return filesUnder(path)
    return stats?.isFile() ? [path] : []
  })
}

/**
 * Joins a folder's files and cuts them into blocks of nearly equal size.
 * @param {string} folder
 * @returns {Block[]}
 */
export function readBlocks(folder) {
  const all = Buffer.concat(filesUnder(folder).map((path) => readFileSync(path)))
  if (all.length < MIN_BYTES) {
    throw new Error(
      `${folder}/ holds ${all.length} bytes, and scoring needs at least ${MIN_BYTES}. ` +
        'Add text files to it, or empty it and run `node prepare.mjs`.',
    )
  }
  const edge = (index) => Math.floor((all.length * index) / BLOCKS)
  return Array.from({ length: BLOCKS }, (_, index) => ({
    name: `block ${String(index + 1).padStart(2, '0')}`,
    bytes: all.subarray(edge(index), edge(index + 1)),
  }))
}

/**
 * Unscored inputs that break a codec which only handles text.
 * @returns {Block[]}
 */
export function awkwardBlocks() {
  return [
    { name: 'an empty block', bytes: Buffer.alloc(0) },
    { name: 'a block of every byte value', bytes: Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)) },
    { name: 'a block of zeros', bytes: Buffer.alloc(4096) },
    { name: 'a block of noise', bytes: createHash('shake256', { outputLength: 4096 }).update('noise').digest() },
  ]
}
