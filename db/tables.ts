import type { ColumnType, Generated, Selectable } from 'kysely'
import type { StopCause } from '../core/campaign/stop.ts'
import type { SweepMode } from '../core/campaign/triggers.ts'
import type { TriggerKind } from '../core/config/role-schema.ts'
import type { Filing } from '../core/config/roles.ts'
import type { Config } from '../core/config/schema.ts'
import type { Ending, RunOutcome } from '../core/ending.ts'
import type { EvaluatorDefinition } from '../core/evaluation/evaluator.ts'
import type { Metrics } from '../core/evaluation/output-scanner.ts'
import type { Evaluation } from '../core/evaluation/reading.ts'
import type { Units } from '../core/evaluation/units.ts'
import type { Lesson } from '../core/memory/lesson.ts'
import type { RegistrationOutcome, RegistrationRequest } from '../core/registration.ts'
import type { Survey } from '../core/survey.ts'
import type { Usage } from '../core/usage.ts'
import type { AuditResult } from '../core/verdict/audit.ts'
import type { Suite } from '../core/verdict/inquiry.ts'
import type { NoiseByMetric } from '../core/verdict/noise.ts'
import type { Cause, Verdict } from '../core/verdict/verdict.ts'

/** Written with `json()`. */
type Json<T> = null extends T ? ColumnType<T, string | null | undefined, string | null> : ColumnType<T, string, string>

interface Row {
  id: Generated<number>
  created_at: Generated<Date>
}

interface ProjectRow extends Row {
  project_id: number
}

interface Projects extends Row {
  name: string
  path: string
  repo: string
  config: Json<Config>
  survey: Json<Survey>
  host: string
  // Null only inside the transaction that registers the project.
  evaluator_id: Generated<number>
  head_id: Generated<number>
  holdout_id: number | null
  status: Generated<'ready' | 'active' | 'paused' | 'stopped'>
  stop_cause: StopCause | null
  stopped_reason: string | null
  stopping_since: Date | null
  stopped_at: Date | null
  started_at: Date | null
  resumed_at: Date | null
  earlier_seconds: Generated<number>
  waiting_for: string | null
}

interface Registrations extends Row {
  host: string
  request: Json<RegistrationRequest>
  evaluations: ColumnType<Readonly<Record<string, Evaluation>>, never, string>
  outcome: Json<RegistrationOutcome | null>
}

interface Evaluators extends ProjectRow {
  key: string
  suite: Suite
  definition: Json<EvaluatorDefinition>
  noise: ColumnType<NoiseByMetric, never, string>
}

interface Audits extends ProjectRow, AuditResult {
  submission_id: number
  head_id: number
  baseline_id: number
  evaluator_id: number
}

interface Candidates extends ProjectRow {
  run_id: number | null
  parent_id: number | null
  tree_sha: string
  commit_sha: string
  summary: string
  origin: 'baseline' | 'run' | 'merge' | 'recovered' | 'skipped' | 'reference'
  verdict: Generated<Verdict | 'pending'>
  cause: Cause | null
  verdict_reason: string | null
  verdict_by: string | null
  judged_at: Date | null
}

interface Ideas extends ProjectRow {
  title: string
  hypothesis: string | null
  plan: string | null
  family: string | null
  track: string | null
  status: Generated<'seed' | 'proposed' | 'ready' | 'scheduled' | 'done' | 'parked' | 'rejected'>
  priority: Generated<number>
  harness: string | null
  base_candidate_id: number | null
  max_runs: Generated<number>
  provenance: string | null
  created_by: Generated<string>
  seeded_at: Date | null
}

interface Runs extends ProjectRow {
  idea_id: number
  attempt: number
  role: string
  harness: string
  model: string | null
  track: string | null
  base_candidate_id: number
  bar_id: number
  pinned: boolean
  branch: boolean
  status: Generated<'queued' | 'running' | RunOutcome>
  counts: Generated<boolean>
  outcome: RunOutcome | null
  recovered_id: number | null
  error: string | null
  started_at: Date | null
  finished_at: Date | null
}

/** A verdict that a person asks for. */
export interface Ruling {
  readonly verdict: Verdict
  readonly reason: string
  readonly by: string
}

interface Submissions extends ProjectRow {
  kind: 'commit' | 'remeasure' | 'ruling' | 'audit'
  candidate_id: number
  run_id: number | null
  commit_sha: string | null
  track: string | null
  branch: Generated<boolean>
  bar_id: number | null
  merge_id: number | null
  merged_onto_id: number | null
  redo_idea_id: number | null
  ruling: Json<Ruling | null>
  stage: 'screen' | 'trunk' | 'settled'
  kept: Generated<boolean>
}

interface Judgements extends Row {
  candidate_id: number
  bar_id: number | null
  track: string | null
  evaluator_id: number
  verdict: Verdict
  cause: Cause
  reason: string
}

export type Purpose = 'score' | 'calibration' | 'recheck' | 'pair' | 'audit'

interface Measurements extends Row {
  candidate_id: number
  evaluator_id: number
  suite: Suite
  purpose: Purpose
  key: string
  metrics: Json<Metrics | null>
  error: string | null
  seconds: number
  usd: number
  seed: number
  host: string
}

interface Workers extends ProjectRow {
  kind: string
  run_id: number | null
  harness: string | null
  model: string | null
  runtime: string | null
  host: string | null
  state: Generated<'requested' | 'starting' | 'running' | 'exited' | 'killed'>
  reason: string | null
  mode: Generated<SweepMode>
  triggers: Generated<TriggerKind[]>
  requested_by: Generated<string>
  files: Generated<Filing>
  login: string | null
  log_dir: string | null
  worktree: string | null
  session_id: string | null
  usage: Json<Usage | null>
  usd: number | null
  claimed_at: Date | null
  started_at: Date | null
  ended_at: Date | null
  ending: Ending | null
  seconds: number | null
  error: string | null
}

interface Trials extends ProjectRow {
  worker_id: Generated<number | null>
  tree_sha: string
  evaluator_id: number | null
  metrics: Json<Metrics | null>
  error: string | null
  seconds: number | null
  usd: Generated<number>
  finished_at: Date | null
  collected: Generated<boolean>
}

interface Comments extends ProjectRow {
  target_kind: Generated<'project' | 'idea' | 'run' | 'candidate' | 'worker'>
  target_id: number | null
  author: Generated<string>
  kind: Generated<'note' | 'finding' | 'decision' | 'escalation'>
  body: string
  priority: number | null
  acked_at: Date | null
  key: string | null
}

interface Events extends ProjectRow {
  kind: string
  actor: string
  target_kind: string
  target_id: number
  payload: Json<Readonly<Record<string, string | number | boolean>>>
  xid: Generated<string>
}

interface Incidents extends ProjectRow {
  kind: 'failed' | 'timed_out' | 'stillborn' | 'stalled'
  worker_id: number
  detail: string
  handed_to: number | null
}

interface Techniques extends ProjectRow {
  title: string
  mechanism: string | null
  url: string | null
  created_by: Generated<string>
}

interface Documents extends ProjectRow {
  path: string | null
  hash: Generated<string>
  title: string
  body: string
  commit_sha: string | null
  created_by: Generated<string>
}

export interface Tables {
  installation: { id: string; seed_salt: string; query_password: string }
  projects: Projects
  registrations: Registrations
  evaluators: Evaluators
  audits: Audits
  candidates: Candidates
  heads: ProjectRow & { candidate_id: number; dropped: Generated<boolean> }
  ideas: Ideas
  idea_links: Row & { idea_id: number; target_id: number; kind: 'after' | 'supersedes' }
  runs: Runs
  submissions: Submissions
  judgements: Judgements
  measurements: Measurements
  measurement_units: { measurement_id: number; units: Json<Units> }
  workers: Workers
  trials: Trials
  comments: Comments
  events: Events
  lessons: ProjectRow & Lesson & { created_by: Generated<string> }
  journal: Row & { author: Generated<string>; line: string }
  documents: Documents
  incidents: Incidents
  techniques: Techniques
  schedules: { schedule_id: string; project_id: number }
}

export type Installation = Tables['installation']
export type Project = Selectable<Projects>
export type Registration = Selectable<Registrations>
export type Evaluator = Selectable<Evaluators>
export type Audit = Selectable<Audits>
export type Candidate = Selectable<Candidates>
export type Idea = Selectable<Ideas>
export type Run = Selectable<Runs>
export type Submission = Selectable<Submissions>
export type Worker = Selectable<Workers>
export type Trial = Selectable<Trials>
export type Comment = Selectable<Comments>
export type Event = Selectable<Events>
export type Incident = Selectable<Incidents>
export type Technique = Selectable<Techniques>
export type JournalEntry = Selectable<Tables['journal']>
