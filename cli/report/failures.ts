import { type Ending, isAgentsOwn } from '../../core/ending.ts'
import { oneLine } from '../../core/text.ts'
import type { Cause } from '../../core/verdict/verdict.ts'
import type { AgentRow, CandidateRow } from '../../db/report.ts'

export interface Failures {
  readonly cause: Cause | Ending
  readonly of: 'candidate' | 'agent'
  /** False when it says nothing about the idea or the agent. */
  readonly counts: boolean
  readonly count: number
  /** Newest first. */
  readonly latest: readonly { readonly name: string; readonly title: string; readonly reason: string }[]
}

type Failure = Pick<Failures, 'cause' | 'of' | 'counts'> & Failures['latest'][number]

const EXAMPLES = 20

function ofCandidate({ id, verdict, cause, summary, verdict_reason }: CandidateRow, conflicts: Set<number>): Failure[] {
  // One that was merged lives on in its merge, which has a verdict of its own.
  if (verdict === 'keep' || cause === null || (cause === 'moved' && !conflicts.has(id))) return []
  const counts = cause !== 'no_bar' && cause !== 'moved'
  return [{ of: 'candidate', cause, counts, name: `candidate ${id}`, title: summary, reason: verdict_reason ?? '' }]
}

function ofAgent({ id, kind, run_id, ending, outcome, title, error }: AgentRow): Failure[] {
  if (ending === null || (ending === 'finished' && outcome !== 'failed')) return []
  const name = run_id === null ? `${kind}#${id}` : `run ${run_id}`
  return [{ of: 'agent', cause: ending, counts: isAgentsOwn(ending), name, title: title ?? '', reason: error ?? '' }]
}

/** By cause, the most frequent first. */
export function failuresOf(
  candidates: readonly CandidateRow[],
  agents: readonly AgentRow[],
  conflicts: Set<number>,
): Failures[] {
  const all = [...candidates.flatMap((each) => ofCandidate(each, conflicts)), ...agents.flatMap(ofAgent)]
  const groups = [...new Map(all.map((each) => [each.cause, each])).values()].map(({ cause, of, counts }) => {
    const same = all.filter((each) => each.cause === cause)
    const latest = same
      .slice(-EXAMPLES)
      .reverse()
      .map(({ name, title, reason }) => ({ name, title: oneLine(title), reason: oneLine(reason, 400) }))
    return { cause, of, counts, count: same.length, latest }
  })
  return groups.sort((a, b) => b.count - a.count)
}
