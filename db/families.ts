import { sql } from 'kysely'
import type { Metrics } from '../core/evaluation/output-scanner.ts'
import type { Family, FamilyResult } from '../core/memory/families.ts'
import type { Db } from './database.ts'
import { scoresOf } from './measurements.ts'
import type { Project } from './tables.ts'

type Judged = Omit<FamilyResult, 'score' | 'barScore'> & { family: string; barId: number }

async function readResults(db: Db, projectId: number): Promise<(FamilyResult & { family: string })[]> {
  const { rows } = await sql<Judged>`
    SELECT DISTINCT ON (candidates.id, family) family, candidates.id AS "candidateId", runs.counts,
      CASE candidates.cause WHEN 'person' THEN candidates.verdict ELSE judgements.verdict END AS verdict,
      CASE candidates.cause WHEN 'person' THEN 'person' ELSE judgements.cause END AS cause,
      submissions.track, judgements.evaluator_id AS "evaluatorId", judgements.bar_id AS "barId"
    FROM runs JOIN ideas ON ideas.id = idea_id JOIN submissions ON submissions.run_id = runs.id
    JOIN candidates ON candidates.id = coalesce(merge_id, submissions.candidate_id)
    JOIN judgements ON judgements.candidate_id = candidates.id AND judgements.bar_id = coalesce(merged_onto_id, submissions.bar_id)
    WHERE runs.project_id = ${projectId} AND family IS NOT NULL
      -- A commit that goes back to an old keep says nothing of its own family.
      AND (candidates.run_id = runs.id OR candidates.verdict <> 'keep' OR judgements.verdict = 'keep')
    ORDER BY candidates.id, family, judgements.verdict = 'keep' DESC, runs.counts DESC, judgements.id DESC`.execute(db)
  const scores = new Map<number, Map<number, Metrics>>()
  for (const evaluator of new Set(rows.map(({ evaluatorId }) => evaluatorId)))
    scores.set(
      evaluator,
      await scoresOf(db, evaluator, [...new Set(rows.flatMap(({ candidateId, barId }) => [candidateId, barId]))]),
    )
  return rows.map((row) => {
    const scoreOf = (id: number): Metrics | null => scores.get(row.evaluatorId)?.get(id) ?? null
    return { ...row, score: scoreOf(row.candidateId), barScore: scoreOf(row.barId) }
  })
}

/** The families that the campaign has tried since it last wrote their lesson. */
export async function familiesWithoutLesson(db: Db, { id: projectId, repo }: Project): Promise<Family[]> {
  const { rows } = await sql<Omit<Family, 'results'>>`
    SELECT family AS name, count(DISTINCT ideas.id) FILTER (WHERE ideas.status IN ('ready', 'proposed')) AS "ideasLeft",
      json_agg(json_build_object('ideaId', idea_id, 'counts', counts, 'status', runs.status) ORDER BY runs.id)
        FILTER (WHERE runs.id IS NOT NULL) AS runs,
      family IN (SELECT family FROM lessons JOIN projects ON projects.id = project_id WHERE repo = ${repo}) AS "hasEarlierLesson"
    FROM ideas LEFT JOIN runs ON idea_id = ideas.id
    WHERE ideas.project_id = ${projectId} AND btrim(family) <> '' GROUP BY family
    HAVING max(finished_at) > coalesce(
      (SELECT max(created_at) FROM lessons WHERE project_id = ${projectId} AND lessons.family = ideas.family), '-infinity')
    ORDER BY family`.execute(db)
  const results = rows.length > 0 ? await readResults(db, projectId) : []
  return rows.map((family) => ({ ...family, results: results.filter((result) => result.family === family.name) }))
}
