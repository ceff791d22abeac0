import { Config, flush, handle, settings } from '@oclif/core'
import { shipped } from '../adapters/files/package-root.ts'
import { route } from './command-line.ts'
import { print, tell } from './output.ts'

// Node 21 adds this global. Without it, pg loads all of `fetch` to learn where it runs, which is a fifth of a command's
// time.
if (!('navigator' in globalThis)) Object.assign(globalThis, { navigator: { userAgent: 'Node.js/20' } })
// The commands are built, so oclif need not look for a TypeScript loader.
settings.enableAutoTranspile = false

export async function main(): Promise<void> {
  const config = await Config.load({ root: shipped(), userPlugins: false })
  const wanted = route(process.argv.slice(2), config.commandIDs)
  if (wanted.kind === 'run') await config.runCommand(wanted.id, [...wanted.argv]).then(() => flush(), handle)
  else if (wanted.kind === 'help') await (await import('./help.ts')).showHelp(config, wanted.id)
  else if (wanted.kind === 'version') print(`pawl ${config.version}`)
  else {
    tell(wanted.message, 'red')
    process.exitCode = 2
  }
}
