import { sql } from 'kysely'
import type { Progress } from '../core/campaign/stop.ts'
import type { Db } from './database.ts'
import { scoreOf } from './measurements.ts'
import { ACTIVE_SECONDS } from './projects.ts'
import type { Project } from './tables.ts'

export async function readProgress(db: Db, project: Project): Promise<Progress> {
  const { id } = project
  const { rows } = await sql<Omit<Progress, 'head'>>`
    WITH last_keep AS (
      SELECT greatest(
        (SELECT max(created_at) FROM heads WHERE project_id = ${id}),
        (SELECT max(finished_at) FROM runs JOIN submissions ON run_id = runs.id WHERE submissions.project_id = ${id} AND kept)
      ) AS at
    ), of_runs AS (
      SELECT count(*) FILTER (WHERE counts) AS runs,
        count(*) FILTER (WHERE finished_at IS NULL) AS "openRuns",
        count(*) FILTER (WHERE counts AND finished_at > (SELECT at FROM last_keep)) AS "runsWithoutKeep"
      FROM runs WHERE project_id = ${id}
    ), of_agents AS (
      SELECT coalesce(sum((usage ->> 'total')::bigint), 0) AS tokens, coalesce(sum(usd), 0) AS usd
      FROM workers WHERE project_id = ${id}
    )
    SELECT of_runs.*, tokens,
      (SELECT ${ACTIVE_SECONDS} FROM projects WHERE id = ${id}) AS "activeSeconds",
      usd
        + (SELECT coalesce(sum(usd), 0) FROM trials WHERE project_id = ${id} AND usd > 0)
        + (SELECT coalesce(sum(usd), 0) FROM measurements JOIN evaluators ON evaluators.id = evaluator_id
           WHERE project_id = ${id} AND usd > 0) AS usd
    FROM of_runs, of_agents`.execute(db)
  return { ...(rows[0] as Omit<Progress, 'head'>), head: await scoreOf(db, project.evaluator_id, project.head_id) }
}
