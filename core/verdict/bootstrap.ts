import prand from 'pure-rand'

const RESAMPLES = 4000
const SEED = 20_240_229

/** The summed gain that resampling the units beats with probability `confidence`. */
export function worstCaseGain(gains: readonly number[], confidence: number): number {
  const random = prand.xoroshiro128plus(SEED)
  const sums = new Float64Array(RESAMPLES)
  for (let sample = 0; sample < RESAMPLES; sample++) {
    let sum = 0
    for (let draw = 0; draw < gains.length; draw++) sum += gains[(random.unsafeNext() >>> 1) % gains.length] ?? 0
    sums[sample] = sum
  }
  return sums.sort()[Math.floor((1 - confidence) * RESAMPLES)] ?? 0
}
