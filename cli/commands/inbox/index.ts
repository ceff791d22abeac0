import { Flags } from '@oclif/core'
import { jsonFlag, optionalArg, projectFlag } from '../../arguments.ts'
import { PawlCommand } from '../../command.ts'
import { inboxOf, printInbox } from '../../inbox.ts'

export default class Inbox extends PawlCommand {
  static override summary = 'List the comments that have a priority and are not acknowledged.'
  static override description = 'Outside any project, it lists those of them all.'
  static override examples = ['pawl inbox']
  static override args = { project: optionalArg('The project.') }
  static override flags = { all: Flags.boolean({ summary: 'Of every project.' }), ...projectFlag, ...jsonFlag }

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Inbox)
    const unread = await inboxOf(await this.session.db(), args.project ?? flags.project, flags.all)
    printInbox(await unread(), flags.json)
  }
}
