import { execa } from 'execa'
import which from 'which'

/** What a program prints, or nothing if it is missing or fails. */
export async function outputOf(file: string, ...args: string[]): Promise<string> {
  const { failed, stdout } = await execa(file, args, { stdin: 'ignore', reject: false, timeout: 30_000 })
  return failed ? '' : stdout
}

export async function allOnPath(name: string): Promise<readonly string[]> {
  return (await which(name, { all: true, nothrow: true })) ?? []
}

export async function isOnPath(name: string): Promise<boolean> {
  return (await allOnPath(name)).length > 0
}
