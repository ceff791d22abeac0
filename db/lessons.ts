import { sql } from 'kysely'
import { deservesLesson, plainLesson } from '../core/memory/families.ts'
import type { Lesson } from '../core/memory/lesson.ts'
import { rankLessons } from '../core/memory/ranking.ts'
import type { Db } from './database.ts'
import { familiesWithoutLesson } from './families.ts'
import type { Project } from './tables.ts'

/** For each family on the project's repo, the latest lesson of the most recent campaign to try it. The best `limit` come back. */
export async function currentLessons(
  db: Db,
  { repo, config }: Pick<Project, 'repo' | 'config'>,
  limit: number,
): Promise<{ ranked: Lesson[]; total: number }> {
  const { rows } = await sql<Lesson>`
    SELECT DISTINCT ON (family COLLATE "C") project_id, family, lessons.status, effect, metric, left(body, 200) AS body
    FROM lessons JOIN projects ON projects.id = project_id WHERE repo = ${repo}
    ORDER BY family COLLATE "C", project_id DESC, lessons.id DESC`.execute(db)
  return { ranked: rankLessons(rows, config.metrics).slice(0, limit), total: rows.length }
}

/** What the ledger alone says of each family that still lacks its lesson. */
export async function missingLessons(db: Db, project: Project, stopReason: string): Promise<Lesson[]> {
  const families = (await familiesWithoutLesson(db, project)).filter(deservesLesson)
  return families.map((family) => ({ project_id: project.id, ...plainLesson(project.config, family, stopReason) }))
}
