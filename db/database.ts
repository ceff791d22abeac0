import {
  Kysely,
  type KyselyPlugin,
  OperationNodeTransformer,
  PostgresDialect,
  type PrimitiveValueListNode,
  type RawBuilder,
  sql,
  type ValueNode,
} from 'kysely'
import pg from 'pg'
import { storable } from '../core/text.ts'
import { connectionSettings, ignoreLostConnection } from './connection.ts'
import { prepareStatements } from './prepared.ts'
import type { Tables } from './tables.ts'

/** A pool or a transaction. */
export type Db = Kysely<Tables>

/** Not `now()`, which is when the transaction began: it may have waited for a lock since. */
export const NOW: RawBuilder<Date> = sql<Date>`clock_timestamp()`

function storableValue(value: unknown): unknown {
  return typeof value === 'string' ? storable(value) : value
}

export function json(value: unknown): string {
  return JSON.stringify(value, (_, each: unknown) => storableValue(each))
}

/** Agents' and evaluators' text may hold any byte, and no write may fail on that. */
class StorableText extends OperationNodeTransformer implements KyselyPlugin {
  transformQuery: KyselyPlugin['transformQuery'] = ({ node }) => this.transformNode(node)
  transformResult: KyselyPlugin['transformResult'] = async ({ result }) => result

  protected override transformValue(node: ValueNode): ValueNode {
    return { ...node, value: storableValue(node.value) }
  }

  protected override transformPrimitiveValueList(node: PrimitiveValueListNode): PrimitiveValueListNode {
    return { ...node, values: node.values.map(storableValue) }
  }
}

export function openDatabase(url: string, actor: string, connections: number = 2): Db {
  // The lifetime bounds how many statements a connection holds, and how old their plans are.
  const pool = new pg.Pool({ ...connectionSettings(url, actor), max: connections, maxLifetimeSeconds: 300 })
    .on('connect', prepareStatements)
    .on('error', ignoreLostConnection)
    .on('connect', (client) => client.on('error', ignoreLostConnection))
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool }), plugins: [new StorableText()] })
}

export function inTransaction<T>(db: Db, work: (tx: Db) => Promise<T>): Promise<T> {
  return db.isTransaction ? work(db) : db.transaction().execute(work)
}
