import { describeProtection, describeScore } from '../../core/describe.ts'
import type { Db } from '../../db/database.ts'
import type { Project } from '../../db/tables.ts'
import { facts, print } from '../print/output.ts'
import { readStanding } from '../standing.ts'

export async function printRegistered(db: Db, project: Project, newEvaluator: boolean): Promise<void> {
  const { baseline } = await readStanding(db, project)
  print(`${project.name}  ${project.path}`, 'bold')
  print(
    facts({
      Baseline: `${describeScore(project.config, baseline.metrics)} (candidate ${baseline.id}, commit ${baseline.commit.slice(0, 10)})`,
      Files: describeProtection(project.survey.protection),
      Harnesses: project.config.harnesses.join(', ') || 'none is installed',
      Evaluator: newEvaluator && 'It has changed, so every keep is being measured again.',
    }),
  )
}
