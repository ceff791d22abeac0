import { expect, test } from 'vitest'
import { agentEnvironment, evaluationEnvironment } from '../../core/environment.ts'

function receivers(name) {
  const caller = { [name]: 'value' }
  const environments = { agent: agentEnvironment(caller, [], []), evaluation: evaluationEnvironment(caller, []) }
  return Object.keys(environments).filter((party) => name in environments[party])
}

test.each(['PATH', 'VIRTUAL_ENV', 'HTTPS_PROXY', 'GIT_SSL_CAINFO', 'TOKENIZERS_PARALLELISM', 'MAX_TOKENS'])(
  '%s reaches agents and evaluations',
  (name) => expect(receivers(name)).toEqual(['agent', 'evaluation']),
)

test.each(['OPENAI_API_KEY', 'HF_TOKEN', 'AWS_SECRET_ACCESS_KEY', 'DB_PASS', 'AZURE_PAT', 'npm_config__authToken'])(
  '%s does not reach evaluations',
  (name) => expect(receivers(name)).toEqual(['agent']),
)

test.each(['PAWL_DATABASE_URL', 'PILOOP_HOME', 'PGPASSWORD', 'TEMPORAL_ADDRESS', 'GH_TOKEN', 'GITHUB_PAT', 'GIT_DIR'])(
  '%s reaches neither',
  (name) => expect(receivers(name)).toEqual([]),
)

test('evaluate_env goes to evaluations alone, and an MCP server gets what it names', () => {
  const caller = { JUDGE_KEY: 'k', GH_TOKEN: 't' }
  expect(evaluationEnvironment(caller, ['JUDGE_KEY'])).toEqual({ JUDGE_KEY: 'k' })
  expect(agentEnvironment(caller, ['JUDGE_KEY'], ['GH_TOKEN'])).toEqual({ GH_TOKEN: 't' })
})
