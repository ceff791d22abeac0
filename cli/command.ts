import { Command, Errors } from '@oclif/core'
import { messageOf } from '../core/errors.ts'
import { tell } from './print/output.ts'
import { Session } from './session.ts'

interface PostgresError extends Error {
  readonly severity?: string
  readonly code?: string
  readonly position?: string
  readonly hint?: string
}

const NOT_ALLOWED = '42501'

function explain(error: PostgresError): string {
  if (!error.severity) return (process.env.PAWL_DEBUG && error.stack) || messageOf(error)
  const where = error.position ? ` (at character ${error.position})` : ''
  const cure =
    error.code === NOT_ALLOWED
      ? 'This login may not do that. An agent writes only what its brief lists, under its own name.'
      : error.hint
  return [`Postgres refused it: ${error.message}${where}`, cure].filter(Boolean).join('\n')
}

/** A failure prints its cause and cure and exits 1. A usage error exits 2. */
export abstract class PawlCommand extends Command {
  protected readonly session: Session = new Session()

  protected override async catch(error: Error): Promise<unknown> {
    if (error instanceof Errors.CLIError) return super.catch(error)
    tell(explain(error), 'red')
    process.exitCode = 1
    return undefined
  }

  protected override async finally(): Promise<void> {
    await this.session.close()
  }
}
