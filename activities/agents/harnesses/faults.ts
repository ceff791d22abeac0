import type { HarnessEnd } from './harness.ts'

export type Fault = Extract<HarnessEnd, { kind: 'provider' }>['fault']

/** The first match decides. Null marks the agent's own failure. */
const SIGNS: readonly (readonly [RegExp, Fault | null])[] = [
  [/context.(window|length)|prompt is too long|maximum prompt length/i, null],
  [/(rate|usage|spend(ing)?).limit|hit your .*limit|too many requests|quota|credit|billing|throttl/i, 'limit'],
  [/unauthori[sz]ed|authenticat|api.key|\blog(ged)? ?in\b|sign in|(access|refresh).token|credentials/i, 'login'],
  [/missing environment variable|no models? (available|selected)|model.*(not.found|does not exist)/i, 'login'],
  [/overloaded|high demand|at capacity|unavailable|server.error|reconnecting|timed out|timeout|terminated/i, 'outage'],
  [/connection|network|fetch failed|socket|error sending request|ECONN|ENOTFOUND|EAI_AGAIN/i, 'outage'],
  [/stream (disconnected|closed|ended)|stream_truncated|malformed response/i, 'outage'],
]

export function faultOfStatus(status: number): Fault | undefined {
  // 404 is a model that this account cannot use. As with a dead login, only the user can mend it.
  if (status === 401 || status === 403 || status === 404) return 'login'
  if (status === 402 || status === 429) return 'limit'
  return status === 408 || status >= 500 ? 'outage' : undefined
}

/** Whom to blame for a failed model call, from the harness's words: Codex and pi give nothing else. */
export function endOfError(reason: string): HarnessEnd {
  const status = Number(/(?:^|status:? |API Error:? \(?)([45]\d\d)\b/i.exec(reason)?.[1])
  const fault = faultOfStatus(status) ?? SIGNS.find(([sign]) => sign.test(reason))?.[1]
  return fault ? { kind: 'provider', fault, reason } : { kind: 'failed', reason }
}
