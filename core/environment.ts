import { VARIABLE_PREFIXES } from './piloop.ts'

export type Environment = Readonly<Record<string, string>>

/** Pawl's own services, forges, and whatever would point git or a shell at the caller's checkout. */
const WITHHELD =
  /^(TEMPORAL_.*|PG(PASSWORD|PASSFILE|HOST|HOSTADDR|PORT|USER|DATABASE|SERVICE|SERVICEFILE|OPTIONS)|(GH|GITHUB|GITEA|GITLAB|FORGE)_(.*TOKEN|PAT)|SSH_AUTH_SOCK|GIT_(?!SSL_|EXEC_PATH).*|npm_(package|lifecycle|command|config_local_prefix).*|INIT_CWD|PWD|OLDPWD|SHLVL|TMUX|TMUX_PANE|_)$/
const SECRET = /(^|_)((API|ACCESS|AUTH)?(KEY|TOKEN)|SECRETS?|PASS(WORD|WD|PHRASE)?|PAT|CREDENTIALS?)(_|$)/i

function only(env: Environment, keep: (name: string) => boolean): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)))
}

function isInherited(name: string): boolean {
  return !WITHHELD.test(name) && !VARIABLE_PREFIXES.some((prefix) => name.startsWith(prefix))
}

/** What an agent inherits from the person who started the campaign. `granted` are its MCP servers' variables. */
export function agentEnvironment(
  caller: Environment,
  withheld: readonly string[],
  granted: readonly string[],
): Environment {
  return only(caller, (name) => granted.includes(name) || (isInherited(name) && !withheld.includes(name)))
}

/** An evaluation runs code that an agent wrote, so it gets no secret that `evaluate_env` does not name. */
export function evaluationEnvironment(caller: Environment, evaluateEnv: readonly string[]): Environment {
  return only(caller, (name) => evaluateEnv.includes(name) || (isInherited(name) && !SECRET.test(name)))
}
