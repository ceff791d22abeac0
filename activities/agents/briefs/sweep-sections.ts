import { describeProtection } from '../../../core/describe.ts'
import { oneLine } from '../../../core/text.ts'
import type { Db } from '../../../db/database.ts'
import { waitingSeeds } from '../../../db/research.ts'
import type { Idea } from '../../../db/tables.ts'
import type { Assignment } from '../assignment.ts'
import { data, paragraphs, section } from './markdown.ts'
import { researchPack } from './research-pack.ts'

function seedLine({ id, created_by, title, hypothesis }: Idea): string {
  return `seed ${id}, from ${created_by}: ${oneLine([title, hypothesis].filter(Boolean).join(' | '), 1000)}`
}

export async function sweepSections(db: Db, { project, role }: Assignment): Promise<string> {
  const seeds = role.files === 'ideas' ? await waitingSeeds(db, project.id) : []
  return paragraphs(
    section('Waiting seeds', data(seeds.map(seedLine))),
    await researchPack(db, project),
    section('Protected files', describeProtection(project.survey.protection)),
  )
}
