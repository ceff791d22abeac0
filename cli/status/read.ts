import { hasCampaign } from '../../core/config/has-campaign.ts'
import type { Metrics } from '../../core/evaluation/output-scanner.ts'
import { labelledHost } from '../../core/placement.ts'
import { agentWorkflowName } from '../../core/temporal-names.ts'
import { auditVerdict } from '../../core/verdict/describe-audit.ts'
import type { Suite } from '../../core/verdict/inquiry.ts'
import { countKeeps } from '../../core/verdict/proof.ts'
import { openAgentsWithIdeas } from '../../db/agents.ts'
import { currentAudit } from '../../db/audits.ts'
import { countUnread } from '../../db/comments.ts'
import type { Db } from '../../db/database.ts'
import type { LineEntry } from '../../db/heads.ts'
import { headLine } from '../../db/heads.ts'
import { spentElsewhere } from '../../db/holds.ts'
import { listHosts } from '../../db/hosts.ts'
import { countIdeas } from '../../db/ideas.ts'
import { readComparisons } from '../../db/judging.ts'
import { scoreAt } from '../../db/positions.ts'
import { readProgress } from '../../db/progress.ts'
import { openRegistrations } from '../../db/registrations.ts'
import type { Project } from '../../db/tables.ts'
import { findIntake } from '../../db/tasks/intake.ts'
import { countPhases } from '../../db/tasks/status.ts'
import { readTiming } from '../../db/timing.ts'
import { countDeferred } from '../../db/tried.ts'
import { isAgent } from '../../worker/ledger.ts'
import type { WebUi } from '../web-ui.ts'
import { readBranchStatus } from './branch.ts'

interface Scored {
  readonly id: number
  readonly commit: string
  readonly metrics: Metrics | null
  /** Always null for an agent. */
  readonly holdout: Metrics | null
}

/** One entry of `projects[]` in `pawl status --json`. */
export type CampaignStatus = Awaited<ReturnType<typeof readCampaignStatus>>
export type SpendAndInbox = Awaited<ReturnType<typeof readSpendAndInbox>>

/** One metric on one suite: the stored scores of the baseline and the head, and what the audit found. */
export function scoresOn(
  { baseline, head, audit }: Pick<CampaignStatus, 'baseline' | 'head' | 'audit'>,
  suite: Suite,
  metric: string,
): { from: number | undefined; to: number | undefined; audited: CampaignStatus['audit'][number] | undefined } {
  const [from, to] = [baseline, head].map((end) => (suite === 'main' ? end.metrics : end.holdout)?.[metric])
  return { from, to, audited: audit.find((each) => each.suite === suite && each.metric === metric) }
}

/** The part of the status that a project has with or without a campaign. */
async function readSpendAndInbox(db: Db, project: Project) {
  const { runs, openRuns, tokens, usd, unpriced, unmetered_agents, activeSeconds, allowances } = await readProgress(
    db,
    project,
  )
  return {
    spent: { runs, open_runs: openRuns, tokens, usd, unpriced, unmetered_agents, hours: activeSeconds / 3600 },
    allowances,
    spend: await spentElsewhere(db, project),
    stop: project.config.stop,
    inbox: await countUnread(db, project.id),
  }
}

export async function readCampaignStatus(db: Db, project: Project, ui?: WebUi) {
  const { id, name, path, status, stopped_reason, waiting_for } = project
  const line = await headLine(db, id)
  const [first, last] = [line[0], line.at(-1)] as [LineEntry, LineEntry]
  const scored = async ({ position_id, commit_sha }: LineEntry): Promise<Scored> => ({
    id: position_id,
    commit: commit_sha,
    metrics: await scoreAt(db, project.evaluator_id, position_id),
    holdout: project.holdout_id === null ? null : await scoreAt(db, project.holdout_id, position_id),
  })
  const [audit, timing] = [await currentAudit(db, project), await readTiming(db, project)]
  const agents = await openAgentsWithIdeas(db, id)
  return {
    id,
    name,
    path,
    status,
    stopped_reason,
    waiting_for,
    deadline: timing.deadline === null ? null : new Date(timing.deadline),
    baseline: await scored(first),
    head: { ...(await scored(last)), keep_id: last.id },
    branch: await readBranchStatus(project),
    keep_ids: line.slice(1).map((keep) => keep.id),
    ...countKeeps(project.config, line.slice(1)),
    deferred_commits: await countDeferred(db, id),
    audit,
    shows_gain: auditVerdict(audit, line.length - 1),
    judging: await readComparisons(db, project, timing),
    ...(await readSpendAndInbox(db, project)),
    ideas: await countIdeas(db, id),
    agents: agents.map((agent) => ({ ...agent, ui: ui?.workflow(name, agentWorkflowName(agent)) ?? null })),
    ui: ui?.project(name) ?? null,
  }
}

export interface IntakeStatus {
  /** Whether `pawl run` or `pawl task add` has started the intake. */
  readonly open: boolean
  readonly halted_by: string | null
  readonly phases: Readonly<Record<string, number>>
}

/** Null without tasks, and for agents, which cannot read them. */
export async function readIntakeStatus(db: Db, { id, config }: Project): Promise<IntakeStatus | null> {
  if (!config.tasks || isAgent()) return null
  const intake = await findIntake(db, id)
  return { open: !!intake, halted_by: intake?.halted_by ?? null, phases: await countPhases(db, id) }
}

export type ProjectStatus = Awaited<ReturnType<typeof readProjectStatus>>

/** A campaign's status, and the tasks' beside it. A project with tasks alone has no baseline and no head. */
export async function readProjectStatus(db: Db, project: Project, ui?: WebUi) {
  const tasks = await readIntakeStatus(db, project)
  if (hasCampaign(project.config)) return { ...(await readCampaignStatus(db, project, ui)), tasks }
  const { id, name, path, status } = project
  const shared = await readSpendAndInbox(db, project)
  return { id, name, path, status, baseline: null, head: null, ...shared, tasks, ui: ui?.project(name) ?? null }
}

/** Says which `init`s wait for a labelled host. Their projects have no status yet that could show it. */
export async function initsWaiting(db: Db): Promise<string[]> {
  const open = await openRegistrations(db)
  const hosts = open.length > 0 ? await listHosts(db, null) : []
  const lines = open.flatMap(({ request: { config } }) => {
    const label = config.evaluate_on
    if (!label || hosts.some(({ state, labels }) => state === 'live' && labels.includes(label))) return []
    return `The baseline of ${config.name} waits for ${labelledHost(label)}`
  })
  return [...new Set(lines)]
}
