// Runs a command inside a network namespace, and carries one port out of it through a Unix socket.
import { spawn } from 'node:child_process'
import { connect, createServer } from 'node:net'

const [port, socket, program, ...args] = process.argv.slice(2)

createServer((inner) => {
  const outer = connect(socket).on('error', () => inner.destroy())
  inner.on('error', () => outer.destroy())
  inner.pipe(outer).pipe(inner)
}).listen(Number(port), '127.0.0.1', () => {
  spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1))
})
