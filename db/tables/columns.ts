import type { ColumnType, Generated } from 'kysely'

/** Written with `json()`. */
export type Json<T> = null extends T
  ? ColumnType<T, string | null | undefined, string | null>
  : ColumnType<T, string, string>

export interface Row {
  id: Generated<number>
  created_at: Generated<Date>
}

export interface ProjectRow extends Row {
  project_id: number
}
