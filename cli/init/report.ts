import { withoutAgentVariables } from '../../activities/agents/harnesses/inherited.ts'
import { sandboxFor } from '../../activities/sandbox/bubblewrap.ts'
import type { Config } from '../../core/config/schema.ts'
import { describeProtection, describeScore } from '../../core/describe.ts'
import { WALLS_DOWN, WALLS_UP } from '../../core/sandbox.ts'
import { duration, figure, plural } from '../../core/text.ts'
import { outlook } from '../../core/verdict/outlook.ts'
import { primariesOf, rulesFor } from '../../core/verdict/rules.ts'
import type { Db } from '../../db/database.ts'
import { evaluationShape } from '../../db/measurements.ts'
import { noiseOf } from '../../db/noise.ts'
import type { Project } from '../../db/tables.ts'
import { facts, print, warn } from '../print/output.ts'
import { readStanding } from '../standing.ts'

const ENOUGH_UNITS = 30

function describeNoise(config: Config, noise: Awaited<ReturnType<typeof noiseOf>>, seconds: number): string {
  const lines = config.metrics.map((metric) => {
    const sigma = noise.main[metric.name]?.sigma
    if (sigma === undefined) return `${metric.name} is exact${metric.noise ? ', as declared' : ''}.`
    const seen = `${metric.name} is noisy: one measurement varies by about ±${roughly(sigma)}.`
    if (metric.role !== 'primary') return seen
    if (config.max_pairs === 0) return `${seen} With max_pairs = 0, keeps are unconfirmed.`
    const prospect = outlook(rulesFor(config, metric.track ?? null, noise))
    if (!prospect) return seen
    const cost = `about ${plural(Math.round(prospect.evaluations), 'evaluation')}, or ${duration(prospect.evaluations * seconds)}`
    return `${seen} Expect to prove gains from ${roughly(prospect.smallestGain)} up; a confirmation takes ${cost}.`
  })
  return lines.join('\n')
}

function roughly(value: number): string {
  return figure(Number(value.toPrecision(2)))
}

export async function printRegistered(db: Db, project: Project, newEvaluator: boolean): Promise<void> {
  const { baseline } = await readStanding(db, project)
  const { config } = project
  const sandbox = await sandboxFor(config, withoutAgentVariables(process.env))
  const noise = await noiseOf(db, project)
  const { seconds, units } = await evaluationShape(db, project.evaluator_id, baseline.id)
  for (const { name } of primariesOf(config).filter((primary) => (units[primary.name] ?? ENOUGH_UNITS) < ENOUGH_UNITS))
    warn(
      `${name} has ${plural(units[name] ?? 0, 'unit')}. With fewer than ${ENOUGH_UNITS}, a keep is less sure than \`confidence\` says.`,
    )
  print(`${project.name}  ${project.path}`, 'bold')
  print(
    facts({
      Baseline: `${describeScore(project.config, baseline.metrics)} (candidate ${baseline.id}, commit ${baseline.commit.slice(0, 10)})`,
      Holdout: baseline.holdout && describeScore(project.config, baseline.holdout),
      Noise: describeNoise(config, noise, seconds),
      Files: describeProtection(project.survey.protection),
      Sandbox: sandbox.kind === 'up' ? `On: ${WALLS_UP}` : `Off. ${sandbox.why}\n${WALLS_DOWN}`,
      Harnesses: project.config.harnesses.join(', ') || 'none is installed',
      Evaluator: newEvaluator && 'It has changed, so every keep is being measured again.',
    }),
  )
}
