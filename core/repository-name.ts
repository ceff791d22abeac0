import { PROJECT_NAME } from './config/schema.ts'

/** A remote as `host/owner/name`, however it is spelled and without its credentials. A local remote stays a path. */
export function repoOf(remote: string): string {
  const url = /^[a-z][a-z0-9+.-]*:\/\/(?:.*@)?([^/:]*)(?::\d*)?(\/[^?#]*)/i.exec(remote)
  const scp = /^(?:[^/]*@)?([^/:]+):(.*)$/.exec(remote)
  const [, host = '', path = remote] = url ?? scp ?? []
  if (!host) return path
  return `${host}/${path.replace(/^\/+|(\.git)?\/*$/g, '')}`.toLowerCase()
}

/** A folder's name made fit for refs and workflow ids. */
export function projectNameFor(folder: string): string {
  if (PROJECT_NAME.test(folder)) return folder
  const plain = folder.normalize('NFKD').replace(/\p{M}/gu, '')
  return (plain.match(/[A-Za-z0-9]+/g) ?? ['project']).join('-').slice(0, 64)
}
