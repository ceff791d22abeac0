import type pg from 'pg'

import { storable } from '../core/text.ts'

/** Agents' and evaluators' text may hold any byte, and no write may fail on that. */
export function storableValue(value: unknown): unknown {
  return typeof value === 'string' ? storable(value) : value
}

/** Makes a connection prepare its statements. Planning them was most of what the daemon cost Postgres. */
export function prepareStatements(client: pg.PoolClient): void {
  const query = client.query.bind(client)
  const names = new Map<string, string>()
  let count = 0
  client.query = (async (text: string, values: unknown[] = []) => {
    // One without values may be several statements.
    if (values.length === 0) return query(text)
    if (!names.has(text)) names.set(text, `s${++count}`)
    return query({ name: names.get(text), text, values: values.map(storableValue) }).catch((error) => {
      // A migration may have changed what they return.
      names.clear()
      throw error
    })
  }) as typeof client.query
}
