import { join } from 'node:path'
import { z } from 'zod'
import { endOfError } from './faults.ts'
import type { Harness, HarnessEnd } from './harness.ts'
import { describeExit, jsonLines, sessionFiles } from './output.ts'
import { sumOf } from './tokens.ts'

const count = z.number().catch(0)

const Reply = z.object({
  role: z.literal('assistant'),
  model: z.string(),
  stopReason: z.string(),
  errorMessage: z.string().optional(),
  usage: z.object({
    input: count,
    output: count,
    cacheRead: count,
    cacheWrite: count,
    cost: z.object({ total: count }),
  }),
})
type Reply = z.infer<typeof Reply>

const Saved = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), id: z.string() }),
  z.object({ type: z.literal('message'), message: Reply }),
])

/** pi 0.73 takes a cut stream for a finished one. The sign is that the counts, which come last, never came. */
function wasCut(last: Reply, replies: readonly Reply[]): boolean {
  const providerNeverCounts = replies.length > 1 && replies.every(({ usage }) => usage.output === 0)
  return last.usage.output === 0 && !providerNeverCounts
}

/** pi exits 0 after any failed model call, so the last reply decides. */
async function endOf(replies: readonly Reply[], logDir: string, exitCode: number | null): Promise<HarnessEnd> {
  const last = replies.at(-1)
  if (last?.stopReason === 'error') return endOfError(last.errorMessage ?? 'pi gave no reason for a failed model call')
  if (!last || exitCode !== 0) {
    const reason = await describeExit('pi', logDir, exitCode)
    // Without a key or a model, pi ends before its first call and says so on stderr.
    return !last && exitCode !== null ? endOfError(reason) : { kind: 'failed', reason }
  }
  if (last.stopReason !== 'stop') return { kind: 'failed', reason: `pi stopped early: ${last.stopReason}` }
  if (wasCut(last, replies)) return { kind: 'provider', fault: 'outage', reason: "The model's reply was cut off." }
  return { kind: 'finished' }
}

/** pi prices a model that it does not know at zero. */
function dollarsOf(replies: readonly Reply[]): number | null {
  const billed = replies.map(({ usage }) => usage).filter((usage) => usage.input + usage.output > 0)
  if (billed.length === 0 || billed.some(({ cost }) => cost.total === 0)) return null
  return billed.reduce((sum, { cost }) => sum + cost.total, 0)
}

/** Reads the session file: stdout repeats the whole reply with every token, and is far larger. */
export const reportPi: Harness['report'] = async ({ logDir, harnessHome }, exitCode) => {
  let sessionId: string | null = null
  const replies: Reply[] = []
  for (const path of await sessionFiles(join(harnessHome, 'sessions'))) {
    for await (const line of jsonLines(path, Saved)) {
      if (line.type === 'session') sessionId = line.id
      else replies.push(line.message)
    }
  }
  return {
    end: await endOf(replies, logDir, exitCode),
    usage: sumOf(
      replies.map(({ usage }) => ({ ...usage, cache_read: usage.cacheRead, cache_write: usage.cacheWrite })),
    ),
    usd: dollarsOf(replies),
    model: replies.at(-1)?.model ?? null,
    sessionId,
  }
}
