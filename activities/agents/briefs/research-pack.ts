import { join } from 'node:path'
import { rolesOf, sweepRoles } from '../../../core/config/roles.ts'
import { describeMetric, describeScore } from '../../../core/describe.ts'
import { fenced, oneLine, plural } from '../../../core/text.ts'
import type { Db } from '../../../db/database.ts'
import { headLine } from '../../../db/heads.ts'
import { countIdeas } from '../../../db/ideas.ts'
import { scoresOf } from '../../../db/measurements.ts'
import { ideaOutcomes, recentFindings, type Yield, yieldBy } from '../../../db/research.ts'
import type { Project } from '../../../db/tables.ts'
import { readText } from '../../files.ts'
import { reasonToWithhold } from '../../memory/public-files.ts'
import { commentLine, outcomeLine } from './lines.ts'
import { data, paragraphs, section } from './markdown.ts'

const NEWEST_IDEAS = 60
const MOST_LINES = 30
const MOST_CONTEXT_CHARACTERS = 20_000

function yieldLine({ name, ideas, attempts, keeps }: Yield): string {
  return `${oneLine(name, 60)}: ${plural(ideas, 'idea')}, ${plural(attempts, 'attempt')}, ${plural(keeps, 'keep')}`
}

async function chainOfKeeps(db: Db, project: Project): Promise<string[]> {
  const line = await headLine(db, project.id)
  const shown = line.filter((_, index) => index === 0 || index >= line.length - MOST_LINES)
  const scores = await scoresOf(
    db,
    project.evaluator_id,
    shown.map(({ id }) => id),
  )
  const lines = shown.map(
    ({ id, summary }, index) =>
      `candidate ${id}, ${describeScore(project.config, scores.get(id))}: ${index === 0 ? 'the baseline' : oneLine(summary, 100)}`,
  )
  return line.length > shown.length ? lines.toSpliced(1, 0, `(${line.length - shown.length} earlier keeps)`) : lines
}

/** Read now and not at `init`: they are notes, which people and agents add to during a campaign. */
function contextFiles({ config, path }: Project): string[] {
  const files = sweepRoles(rolesOf(config)).flatMap(({ context }) => context)
  return files.map((file) => {
    const text = reasonToWithhold(path, config, file) ? '(withheld)' : (readText(join(path, file)) ?? '(missing)')
    const cut = text.length > MOST_CONTEXT_CHARACTERS ? '\n(cut here)' : ''
    return section(`Context: ${file}`, fenced(text.slice(0, MOST_CONTEXT_CHARACTERS) + cut))
  })
}

/** What the campaign knows, for a sweeping agent and for `pawl history`. */
export async function researchPack(db: Db, project: Project): Promise<string> {
  const { id, config } = project
  const counts = Object.entries(await countIdeas(db, id))
  const total = counts.reduce((sum, [, count]) => sum + count, 0)
  const byStatus = counts.map(([status, count]) => `${count} ${status}`).join(', ')
  return paragraphs(
    section('Metrics', config.metrics.map((metric) => `- ${describeMetric(metric)}`).join('\n')),
    section('Chain of keeps', data(await chainOfKeeps(db, project))),
    section('Findings, newest first', data((await recentFindings(db, id, MOST_LINES)).map(commentLine))),
    section('Yield by origin of idea', data((await yieldBy(db, id, 'origin', MOST_LINES)).map(yieldLine))),
    section('Attempts by family', data((await yieldBy(db, id, 'family', MOST_LINES)).map(yieldLine))),
    ...contextFiles(project),
    section(
      'Ideas, newest first',
      `${plural(total, 'idea')} in all${byStatus && `: ${byStatus}`}.`,
      data((await ideaOutcomes(db, id, NEWEST_IDEAS, 'all')).map(outcomeLine)),
    ),
  )
}
