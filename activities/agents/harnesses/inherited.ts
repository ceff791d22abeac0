/**
 * What coding agents set for their children. Each shares its prefix with login and provider settings,
 * such as CLAUDE_CODE_OAUTH_TOKEN and CODEX_HOME, so a prefix alone cannot decide.
 */
const SET_BY_AN_AGENT: readonly RegExp[] = [/^AI_AGENT$/, /^CLAUDECODE$/]

/** Under these variables a harness takes itself for a part of the agent that started Pawl. */
export function withoutAgentVariables(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  const kept: Record<string, string> = {}
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !SET_BY_AN_AGENT.some((pattern) => pattern.test(name))) kept[name] = value
  }
  return kept
}
