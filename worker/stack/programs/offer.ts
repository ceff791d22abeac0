import { createInterface } from 'node:readline/promises'
import { execa } from 'execa'

async function ask(question: string): Promise<string> {
  // The terminal keeps its own line editing, so Ctrl-C ends the process as usual.
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false })
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  try {
    return await Promise.race([terminal.question(question).catch(() => ''), closed])
  } finally {
    terminal.close()
  }
}

/** True if a person at a terminal agreed and the command succeeded. */
export async function offerToRun(problem: string, command: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false
  if (!/^y(es)?$/i.test((await ask(`${problem}\nRun \`${command}\` now? [y/N] `)).trim())) return false
  const { failed } = await execa(command, { shell: true, stdio: ['inherit', 2, 2], reject: false })
  return !failed
}
