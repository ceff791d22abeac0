import { DefaultLogger, type LogEntry, Runtime } from '@temporalio/worker'
import type { Logger } from 'pino'

export function installRuntime(log: Logger): void {
  const forward = ({ level, message, meta: { error, ...meta } = {} }: LogEntry): void =>
    log[level === 'ERROR' ? 'error' : 'warn']({ ...meta, taskToken: undefined, err: error }, message)
  Runtime.install({ logger: new DefaultLogger('WARN', forward) })
}
