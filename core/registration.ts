import type { Config } from './config/schema.ts'
import type { EvaluatorDefinition } from './evaluation/evaluator.ts'
import type { Survey } from './survey.ts'

export interface Commit {
  readonly sha: string
  readonly tree: string
  readonly subject: string
}

/** What `init` hands to the daemon, which measures the baseline and then registers all of it or nothing. */
export interface RegistrationRequest {
  readonly projectId: number | null
  readonly repo: string
  readonly config: Config
  readonly survey: Survey
  readonly evaluator: EvaluatorDefinition
  readonly baseline: Commit
  /** Whether the trunk starts again from the baseline. */
  readonly restart: boolean
}

export type RegistrationOutcome =
  | { readonly kind: 'registered'; readonly projectId: number; readonly newEvaluator: boolean }
  | { readonly kind: 'failed'; readonly error: string }
