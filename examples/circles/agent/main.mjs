// An agent without a model. Pawl starts it in a worktree, for any role, as it would start a coding agent.
import { research, review } from './research.mjs'
import { work } from './worker.mjs'

const [role, id] = (process.env.PAWL_ACTOR ?? '').split('#')

if (process.env.PAWL_RUN_ID) work(Number(process.env.PAWL_RUN_ID), Number(process.env.PAWL_IDEA_ID))
else if (role === 'research') research(Number(id))
else if (role) review()
else {
  console.error('Pawl starts this program. Use `pawl run`.')
  process.exitCode = 2
}
