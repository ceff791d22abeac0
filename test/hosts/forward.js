// In the hub's network namespace: passes a TCP port on to a Unix socket, which leads out of it.
import { connect, createServer } from 'node:net'

const [port, socket] = process.argv.slice(2)
createServer({ noDelay: true }, (near) => {
  const far = connect(socket).on('error', () => near.destroy())
  near.on('error', () => far.destroy())
  near.pipe(far).pipe(near)
}).listen(Number(port), '0.0.0.0')
