import { PawlError } from '../../core/errors.ts'
import { plural } from '../../core/text.ts'
import { jsonFlag } from '../arguments.ts'
import { runChecks } from '../checks.ts'
import { PawlCommand } from '../command.ts'
import { print, printJson } from '../print/output.ts'

const COLOURS = { ok: undefined, note: 'yellow', problem: 'red' } as const

export default class Doctor extends PawlCommand {
  static override summary = 'Check git, the services and the harnesses, and say how to mend what is wrong.'
  static override description = 'It starts, installs and spends nothing.'
  static override examples = ['pawl doctor']
  static override flags = jsonFlag

  async run(): Promise<void> {
    const { flags } = await this.parse(Doctor)
    const checks = await runChecks(this.session.home)
    if (flags.json) printJson(checks)
    else
      for (const { name, state, detail } of checks)
        print(`${state.padEnd(8)} ${name.padEnd(9)} ${detail.replaceAll('\n', ' ')}`, COLOURS[state])
    const problems = checks.filter(({ state }) => state === 'problem').length
    if (problems > 0) throw new PawlError(`Found ${plural(problems, 'problem')}.`)
  }
}
