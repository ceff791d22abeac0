import { z } from 'zod'
import { count } from './fields.ts'

const stop = z.strictObject({
  target: z.number().optional().describe("Stop when the head's primary reaches this."),
  max_runs: count.optional().describe('Runs in all. One lost to a fault of the host or provider is not counted.'),
  plateau: z.int().positive().optional().describe('Runs in a row without a keep.'),
  max_hours: z.number().positive().optional().describe('Hours spent active.'),
  max_tokens: z.number().positive().optional().describe('Tokens of all ended agents, cached ones included.'),
  max_usd: z.number().positive().optional().describe('Dollars of all ended agents, plus `COST` lines.'),
})

export const budgetKeys = {
  stop: stop.default({}).describe('Any one of these ends the campaign.'),
}

export type StopConditions = z.output<typeof stop>
