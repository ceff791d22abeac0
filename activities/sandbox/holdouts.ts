import { join } from 'node:path'
import type { Config } from '../../core/config/schema.ts'
import type { Db } from '../../db/database.ts'

export function holdoutPaths(root: string, config: Pick<Config, 'holdout'>): string[] {
  return (config.holdout?.link ?? []).map((path) => join(root, path))
}

/** Of every project: two campaigns on one repository must not see each other's holdout either. */
export async function allHoldoutPaths(db: Db): Promise<string[]> {
  const projects = db.selectFrom('projects').select(['path', 'config']).where('holdout_id', 'is not', null)
  return (await projects.execute()).flatMap(({ path, config }) => holdoutPaths(path, config))
}
