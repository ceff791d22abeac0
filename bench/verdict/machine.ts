import type { Side } from '../../core/verdict/inquiry.ts'
import type { Random } from '../../core/verdict/random.ts'
import type { NoiseKind } from './noise-kinds.ts'

const DRIFT = 2
/** In evaluations. */
const DRIFT_PERIOD = 100

export interface Conditions {
  readonly noise: NoiseKind
  /** The machine's speed swings along a sine wave. */
  readonly drift: boolean
  /** How much faster the candidate truly is, in standard deviations. */
  readonly gain: number
}

/** A simulated host on which one candidate meets one bar. */
export class Machine {
  /** Those made for the candidate. */
  evaluations = 0
  /** Measured back to back at `init`, at an unrelated point of the drift. The first is the bar's stored score. */
  readonly baseline: readonly [number, number, number]
  private readonly level: number
  private clock: number

  constructor(
    private readonly conditions: Conditions,
    private readonly random: Random,
  ) {
    this.level = 100 + random.uniform()
    this.clock = random.uniform() * DRIFT_PERIOD
    this.baseline = [this.read('bar'), this.read('bar'), this.read('bar')]
    this.clock = random.uniform() * DRIFT_PERIOD
  }

  measure(side: Side): number {
    this.evaluations++
    return this.read(side)
  }

  measurePair(): Record<Side, number> {
    return this.random.uniform() < 0.5
      ? { candidate: this.measure('candidate'), bar: this.measure('bar') }
      : { bar: this.measure('bar'), candidate: this.measure('candidate') }
  }

  private read(side: Side): number {
    const { noise, drift, gain } = this.conditions
    const swing = drift ? DRIFT * Math.sin((2 * Math.PI * this.clock++) / DRIFT_PERIOD) : 0
    return noise(this.level + swing - (side === 'candidate' ? gain : 0), this.random)
  }
}
