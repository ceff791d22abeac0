import { BRIEF_FILE, WORKSPACE } from '../../../core/config/schema.ts'
import { duration } from '../../../core/text.ts'
import type { Db } from '../../../db/database.ts'
import { actorOf } from '../../../db/workers.ts'
import type { Assignment } from '../assignment.ts'
import { data, paragraphs, prompt, section } from './markdown.ts'
import { lessonsSection } from './memory-sections.ts'
import { runSections } from './run-sections.ts'
import { sweepSections } from './sweep-sections.ts'

function opening({ project, role, worker }: Assignment): string | undefined {
  if (role.kind === 'sweeps' && worker.mode === 'scout') return prompt('scout', { seeds: role.scout.seeds })
  if ('file' in role.prompt) return project.survey.texts[role.prompt.file]
  return prompt(role.prompt.builtIn, role.kind === 'sweeps' ? { max_ideas: role.maxIdeas } : {})
}

export async function writeBrief(db: Db, assignment: Assignment): Promise<string> {
  const { project, worker, role, run } = assignment
  const { texts, agentLinks } = project.survey
  const addenda = [role.addendum, run?.track && project.config.tracks[run.track]?.addendum]
  const terms = prompt('sections/terms', {
    actor: actorOf(worker),
    time: duration(role.timeout),
    deadline: new Date(Date.now() + role.timeout * 1000).toISOString().replace(/\.\d+/, ''),
  })
  const brief = paragraphs(
    await lessonsSection(db, assignment),
    opening(assignment),
    section(`The project: ${project.name}`, texts[BRIEF_FILE], ...addenda.map((file) => file && texts[file])),
    run ? await runSections(db, assignment, run) : await sweepSections(db, assignment),
    section('The ledger', prompt('procedures'), role.writes ?? prompt(`sections/files-${worker.files}`)),
    section('Remember past campaigns', prompt('remember')),
    section('Your terms', terms, agentLinks.includes(WORKSPACE) && prompt('sections/workspace')),
    section('Why you were started', data([worker.reason ?? 'On request.'])),
  )
  return `${brief}\n`
}
