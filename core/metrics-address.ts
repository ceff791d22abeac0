import { PawlError } from './errors.ts'

/** Where the Prometheus endpoint listens, or nothing if it is off. A port alone is on loopback. */
export function metricsAddress(setting: string | undefined): string | undefined {
  if (!setting?.trim()) return undefined
  const [, host, port] = /^(?:(localhost|[\d.]+|\[[\da-f:]+\])?:)?(\d+)$/i.exec(setting.trim()) ?? []
  if (!(Number(port) >= 1 && Number(port) <= 65_535))
    throw new PawlError(
      `PAWL_METRICS_ADDRESS is "${setting}".\nSet it to a port, such as 9464, or to an IP address and a port, such as 0.0.0.0:9464.`,
    )
  return `${!host || host.toLowerCase() === 'localhost' ? '127.0.0.1' : host}:${Number(port)}`
}
