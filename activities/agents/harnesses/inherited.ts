/**
 * What coding agents set for their children. These share their prefixes with login and provider settings,
 * such as CLAUDE_CODE_OAUTH_TOKEN and CODEX_HOME, so a prefix alone cannot decide.
 */
const SET_BY_AN_AGENT: readonly RegExp[] = [
  /^(AI_AGENT|CLAUDECODE)$/,
  /^CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR|PLUGIN_\w+|AGENT_SDK_\w+)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|SIMPLE|SAFE_MODE|TASK_LIST_ID)$/,
  /^CLAUDE_CODE_(CHILD|SESSION|MESSAGING|PERSONS|STARTER)_/,
  /^CODEX_(CI|VERSION|THREAD_ID|SESSION_ID|TOOL_CALL_ID|SANDBOX\w*|MANAGED_\w+|APPLY_PATCH_\w+|INTERNAL_\w+)$/,
  /^PI_(CODING_AGENT|SESSION_ID|SESSION_FILE|PROVIDER|MODEL|REASONING_LEVEL)$/,
]

/** Under these variables a harness takes itself for a part of the agent that started Pawl. */
export function withoutAgentVariables(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  const kept: Record<string, string> = {}
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !SET_BY_AN_AGENT.some((pattern) => pattern.test(name))) kept[name] = value
  }
  return kept
}
