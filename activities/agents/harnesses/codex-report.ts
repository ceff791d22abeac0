import { join } from 'node:path'
import { z } from 'zod'
import { endOfError } from './faults.ts'
import type { Harness, HarnessEnd, HarnessReport } from './harness.ts'
import { describeExit, jsonLines, sessionFiles } from './output.ts'
import { type Counts, sumOf } from './tokens.ts'

const count = z.number().catch(0)

const Tokens = z
  .object({ input_tokens: count, output_tokens: count, cached_input_tokens: count, cache_write_input_tokens: count })
  .transform(
    (used): Counts => ({
      // Codex counts cached tokens as input too.
      input: used.input_tokens - used.cached_input_tokens - used.cache_write_input_tokens,
      output: used.output_tokens,
      cache_read: used.cached_input_tokens,
      cache_write: used.cache_write_input_tokens,
    }),
  )

const Saved = z.discriminatedUnion('type', [
  z.object({ type: z.literal('turn_context'), payload: z.object({ model: z.string() }) }),
  z.object({ type: z.literal('token_usage_record'), payload: z.object({ response_id: z.string(), usage: Tokens }) }),
  z.object({ type: z.literal('event_msg'), payload: z.object({ info: z.object({ total_token_usage: Tokens }) }) }),
])

const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.literal('turn.completed') }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal(['item.started', 'item.completed']), item: z.object({ type: z.string() }) }),
])

/** Stdout has counts only after a turn that ends well, and none for subagents. */
async function readSessions(harnessHome: string): Promise<Pick<HarnessReport, 'usage' | 'model'>> {
  let model: string | null = null
  const calls = new Map<string, Counts>()
  const totals = new Map<string, Counts>()
  for (const path of await sessionFiles(join(harnessHome, 'sessions'))) {
    for await (const line of jsonLines(path, Saved)) {
      if (line.type === 'turn_context') model ??= line.payload.model
      else if (line.type === 'token_usage_record') calls.set(line.payload.response_id, line.payload.usage)
      else totals.set(path, line.payload.info.total_token_usage)
    }
  }
  // The running totals lag by a tool call, so they serve only where Codex records no single calls.
  return { model, usage: sumOf((calls.size > 0 ? calls : totals).values()) }
}

export const reportCodex: Harness['report'] = async ({ logDir, harnessHome }, exitCode) => {
  let sessionId: string | null = null
  let end: HarnessEnd | undefined
  for await (const event of jsonLines(join(logDir, 'stdout.log'), Event)) {
    if (event.type === 'thread.started') sessionId = event.thread_id
    else if (event.type === 'turn.completed') end = { kind: 'finished' }
    else if (event.type === 'turn.failed') end = endOfError(event.error.message)
    // An error that nothing follows: Codex was stopped while it retried.
    else if (event.type === 'error') end = endOfError(event.message)
    else if (event.item.type !== 'error' && end?.kind !== 'finished') end = undefined
  }
  end ??= { kind: 'failed', reason: await describeExit('codex', logDir, exitCode) }
  return { end, sessionId, usd: null, ...(await readSessions(harnessHome)) }
}
