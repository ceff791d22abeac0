import { DefaultLogger, type LogEntry, Runtime } from '@temporalio/worker'
import type { Logger } from 'pino'
import { messageOf, PawlError } from '../core/errors.ts'
import { metricsAddress } from '../core/metrics-address.ts'

export function installRuntime(log: Logger): void {
  const forward = ({ level, message, meta: { error, ...meta } = {} }: LogEntry): void =>
    log[level === 'ERROR' ? 'error' : 'warn']({ ...meta, taskToken: undefined, err: error }, message)
  const bindAddress = metricsAddress(process.env.PAWL_METRICS_ADDRESS)
  const telemetryOptions = bindAddress ? { metrics: { prometheus: { bindAddress } } } : {}
  try {
    Runtime.install({ logger: new DefaultLogger('WARN', forward), telemetryOptions })
  } catch (error) {
    if (!bindAddress) throw error
    throw new PawlError(
      `Metrics cannot be served at ${bindAddress}: ${messageOf(error)}\nSet PAWL_METRICS_ADDRESS to a free port, or unset it.`,
    )
  }
}
