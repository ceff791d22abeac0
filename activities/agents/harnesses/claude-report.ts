import { join } from 'node:path'
import { z } from 'zod'
import type { Usage } from '../../../core/usage.ts'
import { endOfError, type Fault, faultOfStatus } from './faults.ts'
import type { Harness, HarnessEnd } from './harness.ts'
import { describeExit, jsonLines, sessionFiles } from './output.ts'
import { type Counts, sumOf } from './tokens.ts'

const count = z.number().catch(0)

const ModelUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costBasis: z.string().optional(),
})

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().nullish(),
  errors: z.array(z.string()).nullish(),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().nullish(),
  total_cost_usd: z.number().nullish(),
  modelUsage: z.record(z.string(), ModelUsage).default({}),
})
type Result = z.infer<typeof Result>

const Event = z.union([
  Result,
  z.object({ type: z.literal('assistant') }),
  z.object({ type: z.literal('system'), subtype: z.literal('init'), model: z.string(), session_id: z.string() }),
  z.object({ type: z.literal('system'), subtype: z.literal('api_retry'), error_status: z.number().nullish() }),
])

const SavedReply = z.object({
  type: z.literal('assistant'),
  message: z.object({
    id: z.string(),
    usage: z.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: count,
      cache_creation_input_tokens: count,
    }),
  }),
})

async function usageInSessions(harnessHome: string): Promise<Usage> {
  // A reply is saved once for each of its blocks, and the last copy has the final count.
  const replies = new Map<string, Counts>()
  for (const path of await sessionFiles(join(harnessHome, 'projects'))) {
    for await (const { message } of jsonLines(path, SavedReply)) {
      replies.set(message.id, {
        input: message.usage.input_tokens,
        output: message.usage.output_tokens,
        cache_read: message.usage.cache_read_input_tokens,
        cache_write: message.usage.cache_creation_input_tokens,
      })
    }
  }
  return sumOf(replies.values())
}

function usageInResult(result: Result): Usage {
  return sumOf(
    Object.values(result.modelUsage).map((used) => ({
      input: used.inputTokens,
      output: used.outputTokens,
      cache_read: used.cacheReadInputTokens,
      cache_write: used.cacheCreationInputTokens,
    })),
  )
}

/** Claude Code makes up a price for a model that it does not know. */
function dollarsOf(result: Result): number | null {
  const guessed = Object.values(result.modelUsage).some((used) => used.costBasis === 'unknown')
  return guessed ? null : (result.total_cost_usd ?? null)
}

function endOfResult(result: Result): HarnessEnd {
  const cause = result.terminal_reason ?? 'completed'
  if (!result.is_error && result.subtype === 'success' && cause === 'completed') return { kind: 'finished' }
  const stoppedEarly = [`claude stopped early (${result.terminal_reason ?? result.subtype})`, ...(result.errors ?? [])]
  const reason = (result.is_error && result.result) || stoppedEarly.join(': ')
  const fault = faultOfStatus(result.api_error_status ?? 0)
  return fault ? { kind: 'provider', fault, reason } : endOfError(reason)
}

export const reportClaude: Harness['report'] = async ({ logDir, harnessHome }, exitCode) => {
  let start: { model: string; session_id: string } | undefined
  let result: Result | undefined
  let retrying: Fault | undefined
  for await (const event of jsonLines(join(logDir, 'stdout.log'), Event)) {
    // A background task can wake the agent after a result, so only a result that nothing follows is the end.
    result = event.type === 'result' ? event : undefined
    retrying = undefined
    if (event.type !== 'system') continue
    if (event.subtype === 'init') start = event
    else retrying = faultOfStatus(event.error_status ?? 0) ?? 'outage'
  }

  const identity = { model: start?.model ?? null, sessionId: start?.session_id ?? null }
  if (result) return { ...identity, end: endOfResult(result), usage: usageInResult(result), usd: dollarsOf(result) }
  const end: HarnessEnd = retrying
    ? { kind: 'provider', fault: retrying, reason: `claude was still retrying a failed model call (${retrying})` }
    : { kind: 'failed', reason: await describeExit('claude', logDir, exitCode) }
  return { ...identity, end, usage: await usageInSessions(harnessHome), usd: null }
}
