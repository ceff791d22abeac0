import { randomInt } from 'node:crypto'
import getPort, { clearLockedPorts } from 'get-port'
import type { Address } from '../server-record.ts'
import { LOOPBACK } from '../temporal-endpoint.ts'

/** Below the ports that systems lend to outgoing connections, so a remembered one is rarely taken meanwhile. */
function candidates(previous: number | undefined): number[] {
  const fresh = Array.from({ length: 20 }, () => randomInt(20_000, 32_000))
  return previous === undefined ? fresh : [previous, ...fresh]
}

/** The previous ports where they are free, so that a running daemon finds the server again. */
export async function choosePorts(previous: Address<'temporal'> | undefined): Promise<Address<'temporal'>> {
  // get-port otherwise refuses, for half a minute, a port that it has given to this process.
  clearLockedPorts()
  const port = await getPort({ host: LOOPBACK, port: candidates(previous?.port) })
  const uiPort = await getPort({ host: LOOPBACK, port: candidates(previous?.uiPort) })
  return { port, uiPort }
}
