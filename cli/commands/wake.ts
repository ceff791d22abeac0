import { Flags } from '@oclif/core'
import { mostLines } from '../../core/memory/budget.ts'
import { wakeText } from '../../core/memory/wake.ts'
import { jsonFlag } from '../arguments.ts'
import { readBriefing } from '../briefing.ts'
import { PawlCommand } from '../command.ts'
import { print, printJson } from '../print/output.ts'

export default class Wake extends PawlCommand {
  static override summary =
    "Print what an orchestrator needs to carry on: the journal, the inbox, the active projects' heads and their lessons."
  static override examples = ['pawl wake', 'pawl wake --budget 500']
  static override flags = {
    budget: Flags.integer({
      summary: 'The most tokens to print, at four bytes each.',
      default: 2000,
      min: 0,
      max: 1_000_000,
    }),
    ...jsonFlag,
  }

  async run(): Promise<void> {
    const { flags } = await this.parse(Wake)
    const text = wakeText(await readBriefing(await this.session.db(), mostLines(flags.budget)), flags.budget)
    if (flags.json) printJson({ text })
    else if (text) print(text)
  }
}
