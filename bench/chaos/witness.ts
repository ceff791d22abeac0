import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { text } from 'node:stream/consumers'

/** Hears from each evaluation that really ran. */
export interface Witness {
  readonly port: number
  readonly seeds: readonly string[]
  readonly close: () => void
}

export async function startWitness(): Promise<Witness> {
  const seeds: string[] = []
  const server = createServer(async (socket) => seeds.push((await text(socket)).trim())).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return { port: (server.address() as AddressInfo).port, seeds, close: () => server.close() }
}
