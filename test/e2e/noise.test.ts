import { expect, test } from 'vitest'
import { useSharedInstallation } from '../support/installation.ts'
import { scratch } from '../support/scratch.ts'

const pawl = useSharedInstallation()

const SECONDS = { name: 'seconds', direction: 'lower', role: 'primary' }
const ONE_AT_A_TIME = { worker: { max_concurrent: 1 } }

/** Prints `cost`, off by up to `noise` per cent. Bounded noise cannot hide a large gain, whatever the draw. */
const EVALUATOR = `od -An -N4 -tu4 /dev/urandom | awk -v cost=$(cat cost) -v noise=$(cat noise) -v luck=$luck '
  { printf "METRIC seconds=%.6f\\n", cost * (1 + (noise * ($1 / 2^31 - 1) - luck) / 100) }'`

function timedProject({ noise, before = '', ...config }) {
  return pawl.project({
    files: { 'evaluate.sh': `${before}\n${EVALUATOR}`, cost: '100', noise: String(noise), note: '0' },
    config: { metrics: [SECONDS], ...config },
  })
}

const set = (file, value) => `echo ${value} > ${file}; git commit -qam "Set ${file}"`

async function purposes(project, { id }) {
  return (await project.measurements()).filter((each) => each.candidate_id === id).map(({ purpose }) => purpose)
}

test('under 3% noise, lucky commits that do nothing are not kept, a 15% gain is, and the audit reports it', async () => {
  // A commit's first measurement is 12% better for each step of its note, so the best single value would keep them all.
  const mark = `${scratch()}/$(cat note)`
  const before = `[ -e ${mark} ] || luck=$((12 * $(cat note))); touch ${mark}`
  const project = timedProject({ noise: 3 * Math.sqrt(3), before, max_pairs: 10, sandbox: 'off' })
  await project.init()
  await project.idea([set('note', 1), set('cost', 85), set('note', 2), set('note', 3)].join('\n'))
  const printed = await project.pawl(['run'])

  expect(printed).toMatch(
    /seconds is noisy: one measurement varies by about ±[\d.]+ \([\d.]+%\)\.\s+Expect to prove gains from [\d.]+ \([\d.]+%\) up\. A confirmation takes about \d+ evaluations/,
  )
  const [baseline, ...commits] = await project.rows('candidates')
  const nothings = commits.filter(({ summary }) => summary === 'Set note')
  expect((await purposes(project, baseline)).slice(0, 3)).toEqual(['score', 'calibration', 'calibration'])
  // Each is kept less than once in 200 tries, so all three are less than once in 8 million.
  expect(nothings.filter(({ verdict }) => verdict === 'keep').length).toBeLessThanOrEqual(2)
  for (const each of nothings) expect(each.verdict_reason).toMatch(/^Over \d+ fresh pairs/)
  expect(commits[1]).toMatchObject({ summary: 'Set cost', verdict: 'keep', cause: 'better' })

  // The two halves of a pair are neighbours with one seed, and no two pairs share it.
  const halves = (await project.measurements()).filter(({ purpose }) => purpose === 'pair')
  const [first, second] = [0, 1].map((side) => halves.filter((_, index) => index % 2 === side))
  expect(first.map(({ seed }) => seed)).toEqual(second.map(({ seed }) => seed))
  expect(first.filter((half, index) => half.candidate_id === second[index].candidate_id)).toEqual([])
  expect(new Set(first.map(({ seed }) => seed)).size).toBeGreaterThanOrEqual(first.length - 1)

  const [audit] = await project.rows('audits')
  expect(audit.pairs).toBe(10)
  expect(Math.abs(audit.gain - 15)).toBeLessThan(8)
  const [line] = /seconds went from [\d.]+ to [\d.]+, a gain of \+[\d.]+% \(.+ to .+ over 10 pairs\).*/.exec(printed)
  expect(await project.pawl(['status'])).toContain(line)
})

test("an exact metric's discard costs one evaluation, and a recheck that differs makes the metric noisy", async () => {
  const project = timedProject({ noise: 0, max_pairs: 5, roles: ONE_AT_A_TIME })
  expect(await project.pawl(['init'])).toContain('seconds is exact')
  await project.init()
  await project.idea(`${set('cost', 101)}; ${set('cost', 90)}; echo 0.1 > noise; ${set('cost', 50)}`)
  await project.finish()

  const [, worse, better, noisy] = await project.rows('candidates')
  expect([worse.verdict, await purposes(project, worse)]).toEqual(['discard', ['score']])
  expect(better).toMatchObject({ verdict: 'keep', verdict_reason: expect.not.stringContaining('pair') })
  expect((await purposes(project, better)).slice(0, 2)).toEqual(['score', 'recheck'])
  expect(noisy).toMatchObject({ verdict: 'keep', verdict_reason: expect.stringContaining('fresh pairs') })
  expect((await purposes(project, noisy)).slice(0, 3)).toEqual(['score', 'recheck', 'pair'])
  expect((await project.rows('evaluators'))[0].noise.seconds.sigma).toBeGreaterThan(0)
})

test('with max_pairs = 0, one measurement keeps, the keep is marked, and the audit still measures pairs', async () => {
  const project = await timedProject({ noise: 1, max_pairs: 0 }).init()
  await project.idea(set('cost', 50))
  const printed = await project.pawl(['run'])

  const [, kept] = await project.rows('candidates')
  expect(await purposes(project, kept)).toEqual(['score'])
  expect(printed).toContain('With max_pairs = 0, one measurement decides, and keeps are unconfirmed.')
  expect(printed).toMatch(/keep +candidate \d+ .*unconfirmed/)
  expect(printed).toMatch(/Unconfirmed +1 keep.*over 3 pairs|over 3 pairs.*Unconfirmed +1 keep/s)
  expect(await project.pawl(['status'])).toMatch(/Unconfirmed +1 keep/)
  expect(await project.pawl(['candidate', 'show', kept.id])).toContain('keep (unconfirmed)')
})

test('no run starts while more runs wait for verdicts than there are slots', async () => {
  const hold = 'until [ ! -e points/a ] || [ -e data/go ]; do sleep 0.05; done; sh evaluate.sh'
  const files = { '.gitignore': 'data\n', 'data/x': '' }
  const project = await pawl.project({ files, config: { evaluate: hold, link: ['data'], roles: ONE_AT_A_TIME } }).init()
  for (const loss of [-1, -2, -3]) await project.idea(`gain a ${loss}`)
  await project.start()

  await expect.poll(async () => (await project.row()).waiting_for).toBe('verdicts on 2 runs')
  expect(await project.rows('runs')).toHaveLength(2)
  project.write({ 'data/go': '' })
  await project.stopped()
  expect(await project.rows('runs')).toHaveLength(3)
})
