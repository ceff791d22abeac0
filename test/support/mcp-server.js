// An MCP server on stdio with one tool, `greet`, which answers with the variable GREETING and the given name.
import { createInterface } from 'node:readline'

const greet = {
  name: 'greet',
  description: 'Greets someone.',
  inputSchema: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'greeter', version: '1.0.0' },
  }),
  'tools/list': () => ({ tools: [greet] }),
  'tools/call': (call) => ({ content: [{ type: 'text', text: `${process.env.GREETING}, ${call.arguments.name}` }] }),
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  if (id === undefined) continue
  const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
