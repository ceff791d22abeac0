import { choice } from './fields.ts'

export const runtimeName = choice('subprocess', 'tmux', 'herdr')

export const runtimeKeys = {
  runtime: runtimeName.default('subprocess').describe('`tmux` and `herdr` give each agent a tab, for `pawl attach`.'),
}

export type RuntimeName = 'subprocess' | 'tmux' | 'herdr'
