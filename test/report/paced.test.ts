import { expect, test } from 'vitest'
import { researchPack } from '../../activities/briefs/research-pack.ts'
import { closeCampaign } from '../../activities/campaign/close.ts'
import { progressLine } from '../../cli/follow.ts'
import { markdownReport } from '../../cli/report/markdown.ts'
import { readReport } from '../../cli/report/read.ts'
import { ship } from '../../cli/ship/ship.ts'
import { readCampaignStatus } from '../../cli/status/read.ts'
import { loadFrame } from '../../cli/watch/frame.tsx'
import { layout } from '../../cli/watch/layout.ts'
import { Source } from '../../cli/watch/source.ts'
import { useLedger } from '../db/ledger.ts'
import { pacedCampaign } from './paced.ts'

const frame = await loadFrame()
const ledger = useLedger()
const { pawl } = ledger
const NO_GAIN = /^The audit does not show a gain/
const PROOFS = '1 proven, 1 provisional, 1 not proven but needed'

async function watch({ id }) {
  const source = new Source(pawl.home, id)
  const snapshot = await source.read().finally(() => source.close())
  return { snapshot, text: frame(layout({ snapshot, live: false }, { width: 160, height: 40 }), 160, false).join('\n') }
}

test('after a keep is taken out, every view has the rebuilt head, tells the keeps apart, and counts each try once', async () => {
  const campaign = await pacedCampaign(ledger)
  const { baseline, proven, out, needed, provisional, merge, head, positions } = campaign
  const [db, project] = [pawl.db(), await campaign.row()]
  expect(await readCampaignStatus(db, project)).toMatchObject({
    head: { id: head, keep_id: provisional, metrics: { score: 4 } },
    ...{ keeps: 3, proven_keeps: 1, provisional_keeps: 1, needed_keeps: 1, unconfirmed_keeps: 1 },
    ...{ deferred_commits: 1, shows_gain: null },
  })

  const report = await readReport(db, project)
  expect(report.keeps).toMatchObject([
    { id: proven, proof: 'proven' },
    { id: needed, proof: 'needed', previous_id: proven, bar_metrics: { score: 2.5 }, diff: { files: [{ path: 'c' }] } },
    { id: provisional, proof: 'provisional', previous_id: positions[0], position_id: head },
  ])
  expect(report.others.map(({ id }) => id)).toEqual([out, merge])
  expect(report.failures).toMatchObject([{ cause: 'no_gain', count: 2 }])

  const { snapshot, text } = await watch(campaign)
  const trunk = [baseline.id, proven, needed, provisional].map((id) => [id, true])
  expect(snapshot.history.map(({ id, on_trunk }) => [id, on_trunk])).toEqual([...trunk, [merge, false], [out, false]])
  expect(text).toContain(PROOFS)
  expect(await researchPack(db, project)).toContain(`score 4 (provisional, rebuilt as ${head})`)

  const events = await campaign.rows('events', "kind LIKE 'candidate.%'")
  const lines = (await Promise.all(events.map((event) => progressLine(db, event, events)))).filter(Boolean)
  expect(lines.slice(5).map(([label]) => label)).toEqual(['discard', 'proven', 'not proven', 'taken out'])
})

test('an audit without a gain comes first everywhere', async () => {
  const campaign = await pacedCampaign(ledger)
  await campaign.audit(-0.5)
  await closeCampaign(pawl.db(), await campaign.row(), 'Time is up.')
  const [note] = await campaign.rows('comments')
  const status = await pawl.pawl(['status', campaign.name])
  const report = markdownReport(await readReport(pawl.db(), await campaign.row()))
  for (const text of [note.body, status, (await watch(campaign)).text, report.replace(/^# .*\W+/, '')]) {
    expect(text).toMatch(NO_GAIN)
    expect(text).toContain(PROOFS)
    expect(text).toContain('1 commit got no verdict')
  }
  expect(note.body).toMatch(/Not kept: 2 discard\.\n.*pawl prove/)
})

test('provisional keeps ship with a gain in the audit or with --unproven, and a later proof reaches the message', async () => {
  const campaign = await pacedCampaign(ledger)
  const { git, provisional, needed } = campaign
  const shipped = async (unproven) =>
    ship(pawl.db(), pawl.home, await campaign.row(), { branch: 'result', force: false, unproven })
  const message = (ref = 'result') => git('log', '-1', '--format=%b', ref)
  await expect(shipped(false)).rejects.toThrow(/not been audited.*`pawl prove`.*--unproven/s)
  await campaign.audit(-0.5)
  await expect(shipped(false)).rejects.toThrow(NO_GAIN)
  await shipped(true)
  expect(git('ls-tree', '--name-only', 'result')).toBe('a\nc\nd')
  expect(message()).toMatch(/^The audit does not show a gain.*keep, provisional.*Pawl-Proof: provisional/s)
  expect(message('result~')).toMatch(/not proven but needed.*Before: score 2.5\nAfter: score 3/s)

  await campaign.audit(0.5)
  expect((await shipped(false)).keeps.map(({ proof }) => proof)).toEqual(['proven', 'needed', 'provisional'])
  await campaign.add('heads', { candidate_id: campaign.merge })
  await shipped(true)
  await campaign.settle(provisional, needed, 'keep', 'better')
  await shipped(false)
  expect(message('result~')).toContain('keep, proven')
})

test('a proof under way shows its pairs and its time, to an agent too, and nothing of the holdout', async () => {
  const campaign = await pacedCampaign(ledger)
  const { provisional, needed, measure } = campaign
  const holdout = {
    suite: 'holdout',
    evaluator_id: (await campaign.add('evaluators', { key: 'h', suite: 'holdout', definition: {} })).id,
  }
  await campaign.add('judging', { candidate_id: provisional, bar_id: needed, purpose: 'prove', most_evaluations: 14 })
  for (const [seed, own, bar, suite] of [
    [2, 3.2, 3],
    [3, 3.4, 3],
    [4, 77, 55, holdout],
  ]) {
    await measure(provisional, own, { purpose: 'pair', seed, ...suite })
    await measure(needed, bar, { purpose: 'pair', seed, ...suite })
  }
  await measure(needed, 9, { purpose: 'pair', seed: 5 })
  const said = /the proof of a provisional keep\.\s+After 2 pairs, score is 3\.3 against 3 \(\+10%\)\. Up to 9 min more/
  const worker = await campaign.add('workers', { kind: 'research', state: 'running' })
  const env = { PAWL_DATABASE_URL: (await ledger.login(worker)).url, PAWL_WORKER_ID: String(worker.id) }
  expect(await pawl.pawl(['status', campaign.name], { env })).toMatch(said)
  expect((await watch(campaign)).text).toMatch(said)
})

test('noise that has grown is in the inbox once', async () => {
  const campaign = await pacedCampaign(ledger)
  const notes = async (spread, count) => {
    for (let at = 0; at < count; at++)
      await campaign.measure(campaign.head, 4 + spread * (at % 3), { purpose: 'recheck' })
    await campaign.turn()
    return campaign.rows('comments', "body LIKE 'The noise of score has grown%'")
  }
  await campaign.idea()
  expect(await notes(0.01, 30)).toHaveLength(0)
  expect(await notes(0.2, 18)).toHaveLength(1)
  expect(await notes(0.2, 1)).toHaveLength(1)
})
