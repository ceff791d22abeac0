import { describe, expect, test } from 'vitest'
import { endOfError } from '../../activities/agents/harnesses/faults.ts'
import { setUpAgent } from './agent.ts'

const FULL_CONTEXT = { status: 400, code: 'context_length_exceeded', message: 'prompt is too long: 300000 tokens' }

describe.each(['claude', 'codex', 'pi'])('%s', (name) => {
  test.each([
    ['a 401 on the login', { status: 401 }, { kind: 'provider', fault: 'login' }],
    ['a 429 on a limit', { status: 429 }, { kind: 'provider', fault: 'limit' }],
    ['a cut stream on an outage', { cut: true }, { kind: 'provider', fault: 'outage' }],
    ['a full context window on the agent', FULL_CONTEXT, { kind: 'failed' }],
  ])('blames %s', async (_, step, end) => {
    const agent = await setUpAgent(name, [{ shell: 'true' }, step])
    const report = await agent.run()
    expect(report.end).toMatchObject(end)
    expect(report.exitCode).toBe(name === 'pi' ? 0 : 1)
    expect(report.usage.output).toBeGreaterThanOrEqual(agent.model.requests[0].usage.output)
  })
})

test('claude, stopped while it retries, blames the provider', async () => {
  const agent = await setUpAgent('claude', [{ status: 500 }])
  agent.request.env.CLAUDE_CODE_MAX_RETRIES = '10'
  const { ended, kill } = await agent.start()
  await expect.poll(() => agent.model.requests.length).toBeGreaterThan(1)
  kill()
  expect((await ended).end).toMatchObject({ kind: 'provider', fault: 'outage' })
})

test.each([
  ['500 The script says no.', 'outage'],
  ['We’re currently experiencing high demand, which may cause temporary errors.', 'outage'],
  ['Connection error.', 'outage'],
  ["You've hit your usage limit. Try again at 4:01 PM.", 'limit'],
  ['400 Your credit balance is too low', 'limit'],
  ['Not logged in · Please run /login', 'login'],
  ['No API key found for anthropic.', 'login'],
  ['400 the image has 500 pixels too many', undefined],
])('the error "%s" is the fault %s', (reason, fault) => {
  expect(endOfError(reason)).toEqual({ kind: fault ? 'provider' : 'failed', fault, reason })
})
