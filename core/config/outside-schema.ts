import { z } from 'zod'
import { command, seconds, variableName } from './fields.ts'

const dollars = z.number().positive()
const DAY = 86_400

const spend = z.strictObject({
  command: command.describe("Prints one number, the dollars spent so far. It runs in the repository's root."),
  limit: dollars.optional().describe('No agent starts while the number is this or more.'),
  notices: z.array(dollars).default([]).describe('Amounts at which the inbox gets a message, once each.'),
  interval: seconds.min(1).max(DAY).default(300).describe('Seconds between readings.'),
  timeout: seconds.max(DAY).default(60).describe('Seconds for one reading.'),
})

const notify = z.strictObject({
  url_env: variableName.describe(
    'The variable that holds the URL. Taken from the caller of `init` or `run`; withheld from agents and evaluations.',
  ),
})

export const MIN_FREE_MB = 500

export const outsideKeys = {
  min_free_mb: z
    .number()
    .min(0)
    .default(MIN_FREE_MB)
    .describe('No agent starts while the disk of the home or the repository has less free. 0 turns this off.'),
  spend: spend.optional().describe('Money that is spent outside Pawl, such as on rented machines.'),
  notify: notify.optional().describe('A Slack-compatible webhook for escalations and the closing report.'),
}

export type Spend = z.output<typeof spend>
