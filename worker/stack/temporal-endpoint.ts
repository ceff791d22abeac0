import { readFileSync } from 'node:fs'
import type { TLSConfig } from '@temporalio/client'
import { messageOf, PawlError } from '../../core/errors.ts'
import type { Address } from './server-record.ts'

/** Spreads into both `Connection.connect` and `NativeConnection.connect`. */
export interface TemporalConnection {
  readonly address: string
  readonly tls?: TLSConfig | boolean
  readonly apiKey?: string
  readonly metadata?: Record<string, string>
  readonly channelArgs?: Record<string, number>
}

export interface TemporalEndpoint {
  readonly address: string
  readonly namespace: string
  /** The base URL of the Web UI, without a final slash. */
  readonly ui: string | null
  readonly embedded: boolean
  readonly connection: TemporalConnection
}

export const LOOPBACK = '127.0.0.1'
const METADATA_PREFIX = 'TEMPORAL_GRPC_META_'

export function embeddedEndpoint({ port, uiPort }: Address<'temporal'>): TemporalEndpoint {
  const address = `${LOOPBACK}:${port}`
  // gRPC would send even a loopback connection through the user's http_proxy.
  const connection = { address, channelArgs: { 'grpc.enable_http_proxy': 0 } }
  return { address, namespace: 'default', ui: `http://${LOOPBACK}:${uiPort}`, embedded: true, connection }
}

function pem(name: 'CLIENT_CERT' | 'CLIENT_KEY' | 'SERVER_CA_CERT'): Buffer | undefined {
  const data = process.env[`TEMPORAL_TLS_${name}_DATA`]
  const path = process.env[`TEMPORAL_TLS_${name}_PATH`]
  if (data && path) throw new PawlError(`TEMPORAL_TLS_${name}_DATA and _PATH are both set.\nUnset one of them.`)
  try {
    return path ? readFileSync(path) : data ? Buffer.from(data) : undefined
  } catch (error) {
    throw new PawlError(`TEMPORAL_TLS_${name}_PATH cannot be read: ${messageOf(error)}.\nPoint it to a PEM file.`)
  }
}

function tlsSwitch(): boolean | undefined {
  const value = process.env.TEMPORAL_TLS
  if (!value) return undefined
  if (/^(1|true)$/i.test(value)) return true
  if (/^(0|false)$/i.test(value)) return false
  throw new PawlError(`TEMPORAL_TLS is "${value}".\nSet it to true or false.`)
}

function tlsSettings(): TLSConfig | boolean {
  const wanted = tlsSwitch()
  if (wanted === false) return false
  const [crt, key, serverRootCACertificate] = [pem('CLIENT_CERT'), pem('CLIENT_KEY'), pem('SERVER_CA_CERT')]
  const serverNameOverride = process.env.TEMPORAL_TLS_SERVER_NAME || undefined
  if (!crt !== !key) {
    throw new PawlError(
      "Temporal's client certificate and its key go together, and only one is set.\n" +
        'Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH, or neither.',
    )
  }
  if (!crt && !serverRootCACertificate && !serverNameOverride) return wanted ?? Boolean(process.env.TEMPORAL_API_KEY)
  return { serverNameOverride, serverRootCACertificate, clientCertPair: crt && key && { crt, key } }
}

function metadata(): Record<string, string> {
  const settings = Object.entries(process.env).filter(([name, value]) => name.startsWith(METADATA_PREFIX) && value)
  const header = (name: string): string => name.slice(METADATA_PREFIX.length).toLowerCase().replaceAll('_', '-')
  return Object.fromEntries(settings.map(([name, value]) => [header(name), value ?? '']))
}

/** The server that Temporal's standard client variables name, if TEMPORAL_ADDRESS is among them. */
export function outsideEndpoint(): TemporalEndpoint | undefined {
  const { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY, PAWL_TEMPORAL_UI } = process.env
  if (!address) return undefined
  return {
    address,
    namespace: TEMPORAL_NAMESPACE || 'default',
    ui: PAWL_TEMPORAL_UI?.replace(/\/+$/, '') || null,
    embedded: false,
    connection: { address, tls: tlsSettings(), apiKey: TEMPORAL_API_KEY || undefined, metadata: metadata() },
  }
}
