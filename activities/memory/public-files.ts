import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import type { Config } from '../../core/config/schema.ts'
import { within } from '../../core/protection.ts'
import { holdoutPaths } from '../sandbox/holdouts.ts'

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : path
}

export function isHoldoutFile(root: string, config: Pick<Config, 'holdout'>, file: string): boolean {
  return holdoutPaths(root, config).some((path) => within(real(join(root, file)), real(path)))
}

/**
 * Why a file of the checkout may not be shown to agents. The daemon reads it outside the sandbox,
 * and an agent may have left a link in `workspace/` that leads anywhere.
 */
export function reasonToWithhold(
  root: string,
  config: Pick<Config, 'holdout' | 'link'>,
  file: string,
): string | undefined {
  const target = real(join(root, file))
  if (isHoldoutFile(root, config, file)) return 'it belongs to the holdout'
  const shared = [root, ...config.link.map((path) => real(join(root, path)))]
  return shared.some((folder) => within(target, folder)) ? undefined : 'it leads out of the repository'
}
