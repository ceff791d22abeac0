import type { Random } from '../../core/verdict/random.ts'

/** Measures a cost such as a time, where lower is better. Every kind has a standard deviation of 1. */
export type NoiseKind = (truth: number, random: Random) => number

const SPIKE_CHANCE = 0.05
const SPIKE = 10
const SPIKY_DEVIATION = Math.sqrt(1 + SPIKE ** 2 * SPIKE_CHANCE * (1 - SPIKE_CHANCE))

export const NOISE_KINDS: Readonly<Record<string, NoiseKind>> = {
  normal: (truth, random) => truth + random.normal(),
  /** Exponential, with its tail on the slow side. */
  skewed: (truth, random) => truth - Math.log(random.uniform()) - 1,
  /** One measurement in twenty is slower by ten times the deviation of the others. */
  spiky: (truth, random) =>
    truth + (random.normal() + SPIKE * (Number(random.uniform() < SPIKE_CHANCE) - SPIKE_CHANCE)) / SPIKY_DEVIATION,
  /** Normal, read from a clock whose tick is as large as the noise. Rounding itself adds a variance of 1/12. */
  rounded: (truth, random) => Math.round(truth + random.normal() * Math.sqrt(11 / 12)),
}
