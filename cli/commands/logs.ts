import { createReadStream, existsSync, statSync } from 'node:fs'
import { StringDecoder } from 'node:string_decoder'
import { Flags } from '@oclif/core'
import { agentFolder } from '../../activities/agents/assignment.ts'
import { jobFile } from '../../activities/processes/job-files.ts'
import { PawlError } from '../../core/errors.ts'
import { printable } from '../../core/text.ts'
import { getWorker } from '../../db/workers.ts'
import { hostName } from '../../worker/host.ts'
import { isAgent } from '../../worker/ledger.ts'
import { textArg } from '../arguments.ts'
import { PawlCommand } from '../command.ts'
import { requireAgent } from '../lookup.ts'
import { exitWhenUnread, tell } from '../print/output.ts'
import { waitFor } from '../wait.ts'

/** Gives a function that copies what the file has gained since the last call. */
function follower(path: string, to: NodeJS.WriteStream): () => Promise<void> {
  const decoder = new StringDecoder()
  let start = 0
  return async () => {
    if (!existsSync(path)) return
    // A log that passes its limit shrinks.
    start = Math.min(start, statSync(path).size)
    for await (const chunk of createReadStream(path, { start }) as AsyncIterable<Buffer>) {
      start += chunk.length
      to.write(printable(decoder.write(chunk)))
    }
  }
}

export default class Logs extends PawlCommand {
  static override summary = "Print an agent's output."
  static override examples = ['pawl logs 12', 'pawl logs run-7 --follow']
  static override args = { id: textArg("An agent's id, as 12 or worker#12, or a run, as run-7.") }
  static override flags = { follow: Flags.boolean({ char: 'f', summary: 'Go on until the agent ends.' }) }

  async run(): Promise<void> {
    const { args, flags } = await this.parse(Logs)
    exitWhenUnread()
    const db = await this.session.db()
    const agent = await requireAgent(db, args.id)
    const folder = agentFolder(this.session.home, agent)
    // An agent cannot read its host's name, so for an agent a missing folder has to tell.
    const isElsewhere = isAgent() ? agent.log_dir && !existsSync(folder) : agent.host !== hostName(this.session.home)
    if (agent.host && isElsewhere && !existsSync(folder))
      throw new PawlError(
        `The logs of agent ${agent.id} are on the host ${agent.host}${agent.log_dir ? `, in ${agent.log_dir}` : ''}.\nRun \`pawl logs ${agent.id}\` there.`,
      )
    const streams = [
      follower(jobFile(folder, 'stdout.log'), process.stdout),
      follower(jobFile(folder, 'stderr.log'), process.stderr),
    ]
    const catchUp = async (): Promise<{ error: string | null } | undefined> => {
      const now = await getWorker(db, agent.id)
      for (const copy of streams) await copy()
      return now.ended_at || !flags.follow ? now : undefined
    }
    const { error } = await waitFor(this.session, catchUp, false)
    if (agent.log_dir && !existsSync(jobFile(folder, 'stdout.log')))
      tell('Its logs are gone. `pawl gc` frees old ones.')
    if (error) tell(error)
  }
}
