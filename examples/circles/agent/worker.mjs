import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { checkPacking, sumOfRadii } from '../judge/check.mjs'
import { runPack } from '../judge/run-pack.mjs'
import { familyFor, MIXED } from './families.mjs'
import { packSource } from './pack-source.mjs'
import { pawl, query } from './pawl.mjs'
import { seededRandom } from './random.mjs'
import { search } from './search.mjs'

/**
 * Tries one idea on the worktree's packing. The result is committed even if it is worse: judging is Pawl's job.
 * @param {number} runId
 * @param {number} ideaId
 */
export function work(runId, ideaId) {
  const [idea] = query(`SELECT title, hypothesis, plan, family FROM ideas WHERE id = ${ideaId}`)
  const family = familyFor(idea) ?? MIXED
  const start = runPack()
  console.log(`${family.title}, starting from ${sumOfRadii(start).toFixed(6)}`)

  const found = search(start, family, seededRandom(`${runId}/${ideaId}`))
  checkPacking(found)
  const result = `${family.title}: ${sumOfRadii(start).toFixed(6)} to ${sumOfRadii(found).toFixed(6)}`
  console.log(result)

  if (JSON.stringify(found) !== JSON.stringify(start)) commit(found, result)
  const finding = `${result}. Tries: ${family.tries}.`
  pawl('comment', finding, '--kind', 'finding', '--idea', String(ideaId))
}

/**
 * @param {import('../judge/check.mjs').Circle[]} circles
 * @param {string} message
 */
function commit(circles, message) {
  writeFileSync('pack.mjs', packSource(circles))
  // The example has to work where git has no identity, or would ask for a signing key.
  const settings = ['user.name=model-free', 'user.email=model-free@example.invalid', 'commit.gpgsign=false']
  const flags = settings.flatMap((setting) => ['-c', setting])
  execFileSync('git', [...flags, 'commit', '--quiet', '--message', message, 'pack.mjs'], { stdio: 'inherit' })
}
