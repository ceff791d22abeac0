import { Args } from '@oclif/core'
import { gitBytes } from '../../../activities/git/git.ts'
import { getProject } from '../../../db/projects.ts'
import { idArg } from '../../arguments.ts'
import { PawlCommand } from '../../command.ts'
import { requireCandidate } from '../../lookup.ts'
import { print } from '../../print/output.ts'

export default class CandidateDiff extends PawlCommand {
  static override summary = 'Print what a candidate changed.'
  static override examples = ['pawl candidate diff 7', 'pawl candidate diff 7 1']
  static override args = {
    id: idArg('The candidate.'),
    from: Args.integer({ description: 'The candidate to compare with. Default: its parent.', ignoreStdin: true }),
  }

  async run(): Promise<void> {
    const { args } = await this.parse(CandidateDiff)
    const db = await this.session.db()
    const candidate = await requireCandidate(db, args.id)
    const from = await requireCandidate(db, args.from ?? candidate.parent_id ?? candidate.id)
    const { repository } = (await getProject(db, candidate.project_id)).survey
    const patch = await gitBytes(repository, ['diff-tree', '-p', '-M', from.tree_sha, candidate.tree_sha])
    // Piped, it stays byte for byte what `git apply` needs.
    if (process.stdout.isTTY) print(patch.toString().trimEnd())
    else process.stdout.write(patch)
  }
}
