import type { Environment } from '../../../core/environment.ts'
import type { Usage } from '../../../core/usage.ts'

export type { Environment }

/** An MCP server as configured: variables by name, never by value. */
export type McpServer =
  | {
      readonly url: string
      /** Header name to variable name. */
      readonly headers_env: Readonly<Record<string, string>>
      readonly bearer_token_env?: string | undefined
    }
  | { readonly command: readonly string[]; readonly env: readonly string[] }

export interface HarnessRequest {
  readonly cwd: string
  readonly briefPath: string
  /** The agent's folder in the home. Its output goes to `stdout.log` and `stderr.log` there. */
  readonly logDir: string
  /** An empty folder of this agent's own, for the harness's settings and session. Kept with the logs. */
  readonly harnessHome: string
  readonly sessionId: string
  readonly model: string | null
  /** The agent's whole environment so far. */
  readonly env: Environment
  readonly mcp: Readonly<Record<string, McpServer>>
  /** How long one tool call may take: `pawl eval` can wait in a queue. */
  readonly toolTimeoutSeconds: number
  /** Folders outside `cwd` that the agent's tools must be able to write. */
  readonly writable: readonly string[]
  /** Pawl's own sandbox surrounds the process, so the harness needs none of its own. */
  readonly sandboxed: boolean
}

export interface HarnessLaunch {
  readonly argv: readonly string[]
  readonly env: Environment
  /** The file to give as stdin; without one, stdin is closed. */
  readonly stdinPath?: string
  /** The user's files, or whole folders, that the harness must write when it refreshes a token. All exist. */
  readonly loginPaths: readonly string[]
}

/** What the harness's own output says about how it ended. The exit status alone does not tell. */
export type HarnessEnd =
  | { readonly kind: 'finished' }
  /** The agent's work went wrong, such as a full context window. */
  | { readonly kind: 'failed'; readonly reason: string }
  /** Not the agent's doing: a dead login, a rate or usage limit, or an outage. */
  | { readonly kind: 'provider'; readonly fault: 'login' | 'limit' | 'outage'; readonly reason: string }

export interface HarnessReport {
  readonly end: HarnessEnd
  /** Null for a program that reports none. */
  readonly usage: Usage | null
  /** Null when the price is not known; never zero in its place. */
  readonly usd: number | null
  readonly model: string | null
  readonly sessionId: string | null
}

export type Login =
  /** `account` says who pays, in a few words. It never holds a secret. */
  | { readonly kind: 'ready'; readonly account: string }
  /** `problem` names the cause and the cure. */
  | { readonly kind: 'missing'; readonly problem: string }

export interface Harness {
  readonly executable: string
  /** Spends nothing. */
  checkLogin(env: Environment, model: string | null): Promise<Login>
  prepare(request: HarnessRequest): Promise<HarnessLaunch>
  /** Also works on a killed agent, whose `exitCode` is null. */
  report(agent: Pick<HarnessRequest, 'logDir' | 'harnessHome'>, exitCode: number | null): Promise<HarnessReport>
}
