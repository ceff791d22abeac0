// Compiles the source, and then bundles it: loading hundreds of small modules is most of what a command would cost.
import { execFileSync } from 'node:child_process'
import { copyFileSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Plugin } from '@oclif/core'
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker'
import { build } from 'esbuild'
import * as rolldown from 'rolldown'
import { noticesFor } from './notices.js'

const root = fileURLToPath(new URL('..', import.meta.url))
const typescript = dirname(createRequire(import.meta.url).resolve('typescript/package.json'))

for (const output of ['dist', 'oclif.manifest.json']) rmSync(join(root, output), { recursive: true, force: true })
execFileSync(process.execPath, [join(typescript, 'bin', 'tsc')], { cwd: root, stdio: 'inherit' })
copyFileSync(join(root, 'core', 'plugin.ts'), join(root, 'dist', 'plugin.d.ts'))

const workflowsPath = join(root, 'dist', 'workflows', 'index.js')
// These hold no workflow's state, and would otherwise be loaded anew for every run.
const preloadModules = ['@temporalio/workflow', '@temporalio/common']
const { code } = await bundleWorkflowCode({
  workflowsPath,
  workflowInterceptorModules: [join(root, 'dist', 'workflows', 'history.js')],
  preloadModules,
  logger: new DefaultLogger('WARN'),
})
writeFileSync(join(root, 'dist', 'workflow-bundle.js'), code)

const commands = readdirSync(join(root, 'dist/cli/commands'), { recursive: true }).filter((file) =>
  file.endsWith('.js'),
)
const entries = ['main.js', ...commands.map((file) => `commands/${file}`)]
// Node loads CommonJS faster than modules, by a sixth of `pawl init`'s time, and esbuild can split only modules.
const cli = await rolldown.build({
  cwd: root,
  platform: 'node',
  input: Object.fromEntries(entries.map((file) => [file.replace(/\.js$/, ''), `dist/cli/${file}`])),
  // These load native code or files of their own. Users install only what package.json has in `dependencies`.
  external: [/^@temporalio\//, 'pino', 'pg-native', 'typescript', 'ink', /^react($|\/)/],
  output: {
    dir: 'dist/bundle',
    format: 'cjs',
    strict: true,
    exports: 'named',
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name]-[hash].cjs',
    comments: false,
  },
})

const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  metafile: true,
}
// The supervisor loads one of these by its harness's name.
const conversations = readdirSync(join(root, 'dist/adapters/harnesses'))
  .map((name) => [`conversations/${name}`, `dist/adapters/harnesses/${name}/conversation.js`])
  .filter(([, file]) => existsSync(join(root, file)))
const helpers = await build({
  ...common,
  entryPoints: {
    supervisor: 'dist/adapters/processes/supervisor.js',
    launcher: 'dist/adapters/processes/launcher-main.js',
    forwarder: 'dist/adapters/sandbox/forwarder.js',
    keeper: 'dist/worker/keeper.js',
    ...Object.fromEntries(conversations),
  },
  outdir: 'dist/bundle',
  outExtension: { '.js': '.cjs' },
})

const page = await build({
  ...common,
  entryPoints: ['page/main.tsx', 'page/page.css'],
  outdir: 'dist/bundle/page',
  platform: 'browser',
  target: 'es2022',
  format: 'esm',
  splitting: true,
  minify: true,
})

const bundled = [
  ...cli.output.flatMap(({ moduleIds }) => moduleIds.map((file) => relative(root, file))),
  ...[helpers, page].flatMap(({ metafile }) => Object.keys(metafile.inputs)),
]
writeFileSync(join(root, 'dist', 'THIRD-PARTY-NOTICES.txt'), noticesFor(root, bundled))

const plugin = new Plugin({ root, type: 'core', ignoreManifest: true, errorOnManifestCreate: true })
await plugin.load()
writeFileSync(join(root, 'oclif.manifest.json'), JSON.stringify(plugin.manifest))
