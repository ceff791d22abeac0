// The child process: calls one function of the codec on each input, in a context with nothing but the language in it.
import { buffer } from 'node:stream/consumers'
import { types } from 'node:util'
import { deserialize, serialize } from 'node:v8'
import { createContext, runInContext, SourceTextModule } from 'node:vm'

/** @returns {import('node:vm').Context} */
function bareContext() {
  const context = createContext(Object.create(null), { codeGeneration: { strings: false, wasm: false } })
  // The size is declared exact, so it may depend neither on the clock nor on chance.
  runInContext(
    'delete globalThis.Date; delete globalThis.Intl; delete globalThis.Temporal; delete Math.random',
    context,
  )
  // Looking up a global is slow in a context. Constants of the same names are as fast as anywhere else.
  const names = runInContext('Object.getOwnPropertyNames(globalThis)', context)
  const builtIns = names.filter((name) => /^[A-Z]/.test(name) && name !== 'NaN' && name !== 'Infinity')
  runInContext(`const { ${builtIns.join(', ')} } = globalThis`, context)
  return context
}

/**
 * @param {{ code: string, name: string, inputs: Uint8Array[] }} request
 * @returns {Promise<Uint8Array[]>}
 */
async function callCodec({ code, name, inputs }) {
  const context = bareContext()
  const ContextBytes = runInContext('Uint8Array', context)
  const codec = new SourceTextModule(code, { context, identifier: 'codec.mjs' })
  await codec.link((specifier) => {
    throw new Error(`codec.mjs may import nothing, but imports ${specifier}.`)
  })
  await codec.evaluate()
  const call = codec.namespace[name]
  if (typeof call !== 'function') throw new Error(`codec.mjs must export a function ${name}.`)
  return inputs.map((input) => {
    // Copied both ways: a view would show the codec the blocks to come, or let it rewrite an earlier answer.
    const output = call(new ContextBytes(input))
    if (!types.isUint8Array(output)) throw new Error(`${name} must return a Uint8Array.`)
    return new Uint8Array(output)
  })
}

try {
  process.stdout.write(serialize(await callCodec(deserialize(await buffer(process.stdin)))))
} catch (error) {
  const lines = String(error?.stack ?? error).split('\n')
  console.error(lines.filter((line, index) => index === 0 || line.includes('codec.mjs')).join('\n'))
  process.exitCode = 1
}
