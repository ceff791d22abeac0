import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execaSync } from 'execa'
import { onTestFinished } from 'vitest'
import which from 'which'
import { scratch } from '../support/scratch.ts'

const INSIDE = fileURLToPath(new URL('loopback-only-inside.js', import.meta.url))
const ip = which.sync('ip', { path: '/usr/sbin:/sbin:/usr/bin:/bin', nothrow: true })
const NAMESPACE = ['unshare', '--map-root-user', '--net', 'sh', '-c', `${ip} link set lo up && exec "$@"`, 'sh']
const possible = ip && !execaSync(NAMESPACE[0], [...NAMESPACE.slice(1), 'true'], { reject: false }).failed

/** What to put before a command so that `url` is all that it can reach. Empty on a machine without namespaces. */
export async function loopbackOnly(url) {
  if (!possible) return []
  const { port } = new URL(url)
  const socket = join(scratch(), 'model.sock')
  const server = createServer((inner) => {
    const outer = connect(Number(port), '127.0.0.1').on('error', () => inner.destroy())
    inner.on('error', () => outer.destroy())
    inner.pipe(outer).pipe(inner)
  })
  await once(server.listen(socket), 'listening')
  onTestFinished(() => server.close())
  return [...NAMESPACE, process.execPath, INSIDE, port, socket]
}
