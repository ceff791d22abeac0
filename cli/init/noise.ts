import type { Config, Metric } from '../../core/config/schema.ts'
import type { Metrics } from '../../core/evaluation/output-scanner.ts'
import { duration, figure, plural } from '../../core/text.ts'
import type { NoiseBySuite } from '../../core/verdict/noise.ts'
import { outlook } from '../../core/verdict/outlook.ts'
import { primariesOf, rulesFor } from '../../core/verdict/rules.ts'

function roughly(value: number): string {
  return figure(Number(value.toPrecision(2)))
}

/** What `init` saw of each metric's noise, and what that means for a keep. `seconds` is one evaluation's time. */
export function describeNoise(config: Config, noise: NoiseBySuite, baseline: Metrics | null, seconds: number): string {
  const linesOf = ({ name, role, track, noise: declared }: Metric): string[] => {
    const [sigma, score] = [noise.main[name]?.sigma, baseline?.[name]]
    if (sigma === undefined) return [`${name} is exact${declared ? ', as declared' : ''}.`]
    if (sigma === 0) return [`${name} is noisy, as declared, but has not varied yet.`]
    const amount = (value: number): string =>
      score ? `${roughly(value)} (${roughly((100 * value) / Math.abs(score))}%)` : roughly(value)
    const seen = `${name} is noisy: one measurement varies by about ±${amount(sigma)}.`
    const prospect = role === 'primary' && outlook(rulesFor(config, track ?? null, noise))
    if (!prospect) return [seen]
    const { smallestGain, evaluations } = prospect
    const cost = `about ${plural(evaluations, 'evaluation')}, or ${duration(evaluations * seconds)} in the evaluate command`
    const again = noise.holdout ? ', and is repeated on the holdout' : ''
    return [seen, `Expect to prove gains from ${amount(smallestGain)} up. A confirmation takes ${cost}${again}.`]
  }
  const unconfirmed = config.max_pairs === 0 && primariesOf(config).some((metric) => metric.noise !== 'exact')
  const warning = unconfirmed ? ['With max_pairs = 0, one measurement decides, and keeps are unconfirmed.'] : []
  return [...config.metrics.flatMap(linesOf), ...warning].join('\n')
}
