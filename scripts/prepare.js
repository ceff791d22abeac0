// npm runs this before it packs Pawl, and when it installs Pawl from git or in a clone. It needs no package itself.
import { copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'

const { npm_command, npm_config_global, npm_config_global_prefix, _PACOTE_NO_PREPARE_: inGitClone } = process.env

if (npm_config_global === 'true' && inGitClone) {
  // To get the build tools, npm runs `npm install` in a temporary clone, and lets that inherit --global. So it installs
  // none, and puts a link to the clone where Pawl is about to be unpacked. The clone is then deleted, and Pawl with it.
  // Naming a package in `bundleDependencies` makes npm wait for this before it unpacks the dependencies there.
  const place = join(npm_config_global_prefix, 'lib', 'node_modules', 'pawl')
  if (lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(place) === realpathSync('.')) {
    unlinkSync(place)
    mkdirSync(place)
  }
} else if (
  npm_config_global !== 'true' &&
  ['ci', 'install'].includes(npm_command) &&
  existsSync('node_modules/esbuild')
)
  // npm has just installed the packages, so setup.js need not.
  copyFileSync('package-lock.json', join('node_modules', '.installed-lock.json'))

await import('./setup.js')
