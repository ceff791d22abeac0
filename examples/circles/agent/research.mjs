import { chooseIdeas, priorityOf, recordOf } from './choose-ideas.mjs'
import { FAMILIES, familyFor } from './families.mjs'
import { literal, pawl, query } from './pawl.mjs'
import { seededRandom } from './random.mjs'

const LEDGER = `
  SELECT i.id, i.title, i.hypothesis, i.plan, i.family, i.status,
    EXISTS (
      SELECT 1 FROM runs r JOIN candidates c ON c.run_id = r.id WHERE r.idea_id = i.id AND c.verdict = 'keep'
    ) AS kept
  FROM ideas i WHERE i.project_id = current_project() ORDER BY i.id`

/**
 * One research sweep: answer the waiting seeds, file new ideas, report.
 * @param {number} workerId
 */
export function research(workerId) {
  const ledger = query(LEDGER.trim())
  for (const idea of ledger) if (idea.status === 'seed') answerSeed(idea)

  const chosen = chooseIdeas(ledger, seededRandom(`research/${workerId}`))
  // One statement, because `pawl idea add` would start a process for each.
  pawl('sql', `INSERT INTO ideas (title, hypothesis, plan, family, priority) VALUES ${chosen.map(ideaRow).join(', ')}`)

  report(`Filed ${chosen.map(({ name }) => name).join(', ')}. ${describeYield(ledger)}`)
}

/** What any other sweeping role does: report, and change nothing. */
export function review() {
  report(describeYield(query(LEDGER.trim())))
}

/** @param {import('./families.mjs').Family} family */
function ideaRow(family) {
  const texts = [family.title, family.hypothesis, family.plan, family.name].map(literal)
  return `(${texts.join(', ')}, ${priorityOf(family)})`
}

/** @param {{ id: number, title: string }} seed */
function answerSeed(seed) {
  const family = familyFor(seed)
  const id = String(seed.id)
  if (family) {
    pawl('idea', 'develop', id, '--plan', family.plan, '--family', family.name)
  } else {
    const known = FAMILIES.map(({ name }) => name).join(', ')
    pawl('idea', 'reject', id, '--reason', `This agent has no model, and the hunch names none of its moves: ${known}.`)
  }
}

/** @param {import('./choose-ideas.mjs').LedgerRow[]} ledger */
function describeYield(ledger) {
  const records = FAMILIES.map((family) => ({ name: family.name, ...recordOf(family, ledger) }))
  const parts = records.filter(({ done }) => done > 0).map(({ name, done, kept }) => `${name} ${kept} of ${done}`)
  return parts.length > 0 ? `Ideas that led to a keep: ${parts.join(', ')}.` : 'No idea has finished yet.'
}

/** @param {string} finding */
function report(finding) {
  console.log(finding)
  pawl('comment', finding, '--kind', 'finding')
}
