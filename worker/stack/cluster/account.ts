import { execa } from 'execa'
import which from 'which'
import { PawlError } from '../../../core/errors.ts'

/** Who runs the Postgres programs, which refuse to run as root. */
export type Account =
  | { readonly kind: 'self' }
  /** Root, under another number in a user namespace. The files stay root's. */
  | { readonly kind: 'namespace'; readonly unshare: string }
  | { readonly kind: 'other'; readonly name: string; readonly uid: number; readonly gid: number }

export const AS_ORDINARY_USER = ['--user', '--map-user=1000', '--map-group=1000']

async function inNamespace(): Promise<Account | undefined> {
  const unshare = await which('unshare', { nothrow: true })
  if (!unshare) return undefined
  const { failed } = await execa(unshare, [...AS_ORDINARY_USER, '/bin/sh', '-c', ':'], { reject: false })
  return failed ? undefined : { kind: 'namespace', unshare }
}

async function systemUser(name: string): Promise<Account | undefined> {
  const id = async (flag: string): Promise<number> =>
    Number((await execa('/usr/bin/id', [flag, name], { reject: false })).stdout)
  const [uid, gid] = await Promise.all([id('-u'), id('-g')])
  return uid > 0 ? { kind: 'other', name, uid, gid } : undefined
}

export async function chooseAccount(): Promise<Account> {
  if (process.getuid?.() !== 0) return { kind: 'self' }
  if (process.platform === 'linux') {
    const account = (await inNamespace()) ?? (await systemUser('postgres')) ?? (await systemUser('nobody'))
    if (account) return account
  }
  throw new PawlError(
    'Postgres does not run as root, and Pawl found no other user to run it as.\n' +
      'Run pawl as an ordinary user, or set PAWL_DATABASE_URL to a server of your own.',
  )
}

export function fileOwner(account: Account): { readonly uid: number; readonly gid: number } {
  return account.kind === 'other' ? account : { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 }
}
