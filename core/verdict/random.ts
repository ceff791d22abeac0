import prand from 'pure-rand'

export interface Random {
  /** Strictly between 0 and 1. */
  uniform(): number
  normal(): number
}

export function seededRandom(seed: number): Random {
  const generator = prand.xoroshiro128plus(seed)
  // The first numbers of nearby seeds are alike.
  generator.unsafeJump?.()
  const uniform = (): number => ((generator.unsafeNext() >>> 0) + 0.5) / 2 ** 32
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) }
}
