// The child process. It prints a line once Node is up, reads the code and the texts, and prints a line of answers.
import { json } from 'node:stream/consumers'
import { createContext, runInContext, SourceTextModule } from 'node:vm'

/** @returns {import('node:vm').Context} the language alone: no process, so no way to signal the evaluator */
function bareContext() {
  const context = createContext(Object.create(null), { codeGeneration: { strings: false, wasm: false } })
  // A context looks globals up slowly, which would reward tricks that gain nothing outside this evaluator.
  const names = runInContext('Object.getOwnPropertyNames(globalThis)', context)
  const builtIns = names.filter((name) => /^[A-Z]/.test(name) && name !== 'NaN' && name !== 'Infinity')
  runInContext(`const { ${builtIns.join(', ')} } = globalThis`, context)
  return context
}

/** @type {(context: import('node:vm').Context, code: string) => Promise<(text: string) => unknown>} */
async function loadSummarise(context, code) {
  const program = new SourceTextModule(code, { context, identifier: 'summarise.mjs' })
  await program.link((specifier) => {
    throw new Error(`summarise.mjs may import nothing, but imports ${specifier}.`)
  })
  await program.evaluate()
  const { summarise } = program.namespace
  if (typeof summarise !== 'function') throw new Error('summarise.mjs must export a function summarise.')
  return summarise
}

try {
  const context = bareContext()
  const request = json(process.stdin)
  console.log('ready')
  const { code, texts } = await request
  const summarise = await loadSummarise(context, code)
  console.log(JSON.stringify(texts.map((text) => summarise(text))))
} catch (error) {
  const [message, ...frames] = String(error?.stack ?? error).split('\n')
  console.error([message, ...frames.filter((frame) => frame.includes('summarise.mjs'))].join('\n'))
  process.exitCode = 1
}
