import type { Urgency } from '../../core/evaluation/queue-order.ts'
import { protectionBreach } from '../../core/protection.ts'
import type { Inquiry } from '../../core/verdict/inquiry.ts'
import { type Rules, rulesFor } from '../../core/verdict/rules.ts'
import { type Contest, getCandidate } from '../../db/candidates.ts'
import type { Project } from '../../db/tables.ts'
import type { Context } from '../context.ts'
import { scoreCandidate } from '../evaluate/measure.ts'
import { changedPaths } from '../git/commits.ts'

export interface Match extends Contest {
  readonly bar_id: number
}

type Rule<T> = (rules: Rules, breach: string | undefined) => Inquiry<T>

/** Runs a rule to its end, answering each of its questions from the ledger or by evaluating. */
export async function inquire<T>(
  ctx: Context,
  project: Project,
  match: Match,
  rule: Rule<T>,
  urgency: Urgency,
): Promise<T> {
  const sides = {
    candidate: await getCandidate(ctx.db, match.candidate_id),
    bar: await getCandidate(ctx.db, match.bar_id),
  }
  const changed = await changedPaths(project.survey.repository, sides.bar.tree_sha, sides.candidate.tree_sha)
  const inquiry = rule(rulesFor(project.config, match.track), protectionBreach(changed, project.survey.protection))
  let step = inquiry.next()
  while (!step.done && step.value.purpose === 'score')
    step = inquiry.next(await scoreCandidate(ctx, project, sides[step.value.side].id, urgency))
  return step.value as T
}
