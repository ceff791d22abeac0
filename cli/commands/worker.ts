import { messageOf } from '../../core/errors.ts'
import { PawlCommand } from '../command.ts'
import { tell } from '../print/output.ts'

export default class Worker extends PawlCommand {
  static override summary = 'Run the daemon in the foreground, for compose or a service manager.'
  static override examples = ['pawl worker']

  async run(): Promise<void> {
    await this.parse(Worker)
    this.session.refuseAgents()
    const { runDaemon } = await import('../../worker/daemon.ts')
    // It exits by force, because it still watches the agents that it leaves to its successor.
    await runDaemon(this.session.home).catch((error) => {
      tell(messageOf(error), 'red')
      process.exit(1)
    })
    process.exit(0)
  }
}
