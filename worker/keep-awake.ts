import { type ChildProcess, spawn } from 'node:child_process'

/** `cat` ends when its pipe closes, so the hold never outlives the daemon. */
const INHIBITOR: readonly string[] =
  process.platform === 'darwin'
    ? ['caffeinate', '-i', 'cat']
    : ['systemd-inhibit', '--what=idle:sleep', '--who=Pawl', '--why=A campaign is running', 'cat']

/** Gives a switch that keeps the machine from sleeping. On one that has no such program, it does nothing. */
export function sleepInhibitor(): (on: boolean) => void {
  let hold: ChildProcess | undefined
  return (on) => {
    const [program = '', ...args] = INHIBITOR
    if (on) hold ??= spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {})
    else {
      hold?.stdin?.destroy()
      hold = undefined
    }
  }
}
