// An adaptive order-0 model feeding a binary arithmetic coder.

// The chance of a 1, out of 65536, given the earlier bits of the same byte. It carries over between blocks.
const chances = new Uint16Array(256).fill(32768)

/** @type {(node: number) => number} */
function predict(node) {
  return chances[node]
}

/** @type {(node: number, bit: number) => void} */
function learn(node, bit) {
  chances[node] += bit ? (65535 - chances[node]) >> 6 : -(chances[node] >> 6)
}

/** @type {(low: number, high: number, chance: number) => number} */
function split(low, high, chance) {
  return low + Math.floor(((high - low) * chance) / 65536)
}

/** @type {(block: Uint8Array) => Uint8Array} */
export function compress(block) {
  const out = [24, 16, 8, 0].map((shift) => (block.length >>> shift) & 255)
  let low = 0
  let high = 0xffffffff
  for (const byte of block) {
    for (let shift = 7, node = 1; shift >= 0; shift--) {
      const bit = (byte >> shift) & 1
      const middle = split(low, high, predict(node))
      if (bit) high = middle
      else low = middle + 1
      learn(node, bit)
      node = 2 * node + bit
      // Once both ends agree on their top byte, it can no longer change.
      while (low >>> 24 === high >>> 24) {
        out.push(low >>> 24)
        low = (low << 8) >>> 0
        high = ((high << 8) | 255) >>> 0
      }
    }
  }
  // With the zeros that the decoder reads past the end, this lies between low and high.
  out.push(high >>> 24)
  return Uint8Array.from(out)
}

/** @type {(packed: Uint8Array) => Uint8Array} */
export function decompress(packed) {
  let read = 0
  const shiftIn = (word) => ((word << 8) | (packed[read++] ?? 0)) >>> 0
  const readWord = () => shiftIn(shiftIn(shiftIn(shiftIn(0))))
  const block = new Uint8Array(readWord())
  let value = readWord()
  let low = 0
  let high = 0xffffffff
  for (let at = 0; at < block.length; at++) {
    let node = 1
    while (node < 256) {
      const middle = split(low, high, predict(node))
      const bit = value <= middle ? 1 : 0
      if (bit) high = middle
      else low = middle + 1
      learn(node, bit)
      node = 2 * node + bit
      while (low >>> 24 === high >>> 24) {
        value = shiftIn(value)
        low = (low << 8) >>> 0
        high = ((high << 8) | 255) >>> 0
      }
    }
    block[at] = node - 256
  }
  return block
}
