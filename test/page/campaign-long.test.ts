import { createServer } from 'node:net'
import getPort from 'get-port'
import { expect, onTestFinished, test } from 'vitest'
import { useInstallation } from '../support/installation.ts'
import { useVisitor } from './visitor.ts'

const pawl = useInstallation()
const visit = useVisitor(pawl)

const PHONE = { viewport: { width: 375, height: 600 }, colorScheme: 'dark' }
const MARKUP = '<img src=x onerror=document.title=1>'
const ONE_WORKER = { roles: { worker: { max_concurrent: 1 } } }

test('a campaign is followed and steered from its first idea to its branch', async () => {
  const project = await pawl.project({ config: { ...ONE_WORKER, runtime: 'tmux' } }).init()
  const { page, press, shows, follow, row, ...visitor } = await visit()
  await visitor.visit(`/projects/${project.name}`)
  await shows(/Not started.*Nothing kept.*None is at work.*No idea waits/s)

  project.write({ 'workspace/first.sh': 'echo Thinking; read -r line; echo "Heard $line"; wait_for go; gain a 1' })
  expect(await press('Add an idea', { Title: 'Listen first', 'How to try it': 'first.sh' })).toContain('is ready')
  await project.idea('wait_for end; gain b 1', { title: 'Second' })
  await project.idea('wait_for never', { title: 'Third' })
  await project.idea('', { title: 'Hopeless' })
  await project.idea('', { title: 'A seed', status: 'seed' })
  await follow('Ideas')
  await press('Later', undefined, row('Second'))
  await press('Sooner', undefined, row('Listen first'))
  expect(await press('Reject', { Why: 'Tried before' }, row('Hopeless'))).toContain('is rejected')
  await shows(/Listen first.*Third.*Second.*A seed/s)
  await follow('A seed')
  await page.getByRole('heading', { name: 'A seed' }).waitFor()
  expect(await press('Make it ready')).toContain('is ready')
  await shows('ready, priority 2')
  await press('Reject', {})
  expect((await project.rows('ideas')).map(({ status, priority }) => `${status} ${priority}`)).toEqual([
    'ready 1',
    'ready 3',
    'ready 2',
    'rejected 2',
    'rejected 2',
  ])

  await follow('Overview')
  await project.start()
  await shows(/Agents\s+running\s+run \d+: Listen first.*Thinking.*Queue.*Third/s)
  expect(await press('Pause')).toContain('is paused')
  await follow(/Listen first/)
  expect(await press('Message it', { Message: 'mind the gap' })).toContain('Delivered')
  await expect.poll(() => page.getByRole('log').innerText()).toContain('Heard mind the gap')
  project.open('go')
  await shows(/Candidates\s+keep/)

  await follow('Overview')
  await shows(/Paused.*Not audited.*from 1 to 2/s)
  expect(await press('Resume')).toContain('is active')
  await shows(/running\s+run \d+: Third/)
  expect(await press('Stop', { 'End its agents now': true })).toContain('is stopped')
  await shows(/Stopped.*100% better/s)
  expect(await project.row()).toMatchObject({ stop_cause: 'killed' })
  await follow('Agents')
  await shows(/Ended\s+cancelled\s+run \d+: Third.*finished\s+run \d+: Listen first/s)

  await follow('Overview')
  expect(await press('Ship', { Branch: 'faster' })).toContain('faster')
  expect(project.git('show', 'faster:points/a')).toBe('1')
  // The command's refusal is shown, and the form keeps what was typed.
  expect(await press('Ship', { Branch: 'pushed', 'Push it': true })).toContain('origin')
  expect(await page.getByLabel('Branch').inputValue()).toBe('pushed')
  expect(visitor.complaints).toEqual([])
  expect(visitor.requests.filter((url) => !url.startsWith(visitor.origin))).toEqual([])
})

test("on a phone, candidates are found, read and overruled, and neither markup nor the holdout's data gets in", async () => {
  const holdout = 'echo "UNSEEN case 7" >&2; [ -e points/c ] && exit 1; sh evaluate.sh'
  const evaluate = '[ -e points/broken ] && echo "It fell over" >&2 && exit 1; echo Measuring; sh evaluate.sh'
  const project = await pawl.project({ config: { ...ONE_WORKER, evaluate, holdout: { evaluate: holdout } } }).init()
  await project.idea(`echo '${MARKUP}' | tee notes; gain a 1`, { title: `Cache ${MARKUP}` })
  await project.finish()
  await project.idea('gain b -1', { title: 'Shrink 100% of it' })
  await project.idea('gain broken 1', { title: `Unroll ${'long'.repeat(40)}` })
  await project.idea('gain c 5', { title: 'Fit the benchmark' })
  await project.finish()
  const [, kept, worse, crashed, overfit] = await project.rows('candidates')
  const { page, press, shows, follow, text, ...visitor } = await visit(PHONE)
  const home = `/projects/${project.name}`
  const titles = () => page.locator('li .title').allInnerTexts()

  await visitor.visit(home)
  await page.getByRole('button', { name: /^(seconds|minutes)$/ }).click()
  expect(page.url()).toBe(`${visitor.origin}${home}?against=time`)
  await page.locator('.plot [aria-label=dot]').last().locator('circle').hover({ force: true })
  await shows(`Candidate ${kept.id}, 2: Set a to 1`)
  await page.mouse.down()
  await page.mouse.up()
  await shows(/keep \(better\).*candidate \d+: 2 in.*its bar, \d+: 1 in.*points\/a \(new\).*Measuring/s)
  await expect.poll(() => page.locator('.diff-code-insert').allInnerTexts()).toEqual([MARKUP, '1'])
  await expect.poll(() => page.locator('.plot circle').count()).toBeGreaterThan(1)

  await follow('Candidates')
  await page.getByLabel('Idea or commit').pressSequentially('0% OF')
  await expect.poll(titles).toEqual([`${worse.id}. Shrink 100% of it`])
  await follow('Candidates')
  await expect.poll(() => page.getByLabel('Idea or commit').inputValue()).toBe('')
  await page.getByLabel('Verdict').selectOption('crash')
  await page.reload()
  await expect.poll(titles).toEqual([expect.stringContaining('Unroll')])
  await follow(/Unroll/)
  await shows(/crash.*It has no score.*crashed\)\s+It fell over/s)

  await visitor.visit(`/candidates/${kept.id}`)
  await press('Discard', { Why: 'It cheats' })
  await shows('discard (person). It cheats')
  await visitor.visit(`/candidates/${overfit.id}`)
  await press('Keep', { Why: 'I want it' })
  await shows('keep (person). I want it')
  expect(project.headFile('points/c')).toBe('5')
  await project.finish()
  expect(await project.rows('audits', "error LIKE '%UNSEEN%'")).toHaveLength(1)
  expect(await project.pawl(['logs', '--candidate', overfit.id])).toContain('UNSEEN')

  const [{ id: agent }] = await project.rows('workers')
  const screens = {
    '/': project.name,
    [home]: 'The audit failed',
    [`${home}/candidates`]: MARKUP,
    [`${home}/keeps`]: 'Set c to 5',
    [`${home}/ideas`]: 'No idea waits',
    [`${home}/agents`]: MARKUP,
    [`${home}/findings`]: 'Crashed in the evaluation',
    [`${home}/inbox`]: 'has stopped',
    [`/ideas/${(await project.rows('ideas'))[0].id}`]: MARKUP,
    [`/agents/${agent}`]: MARKUP,
    [`/candidates/${crashed.id}`]: 'It fell over',
    [`/candidates/${overfit.id}`]: 'I want it',
  }
  for (const [path, wanted] of Object.entries(screens)) {
    const answer = page.waitForResponse(/api\/views/)
    await visitor.visit(path)
    expect(await (await answer).text(), path).not.toContain('UNSEEN')
    expect(await text(), path).toContain(wanted)
    expect([await page.locator('img').count(), await visitor.fitsTheScreen()], path).toEqual([0, true])
  }
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(20, 23, 28)')
  expect(visitor.complaints).toEqual([])
})

test('a project that needs a person comes first, and the keyboard alone answers it', async () => {
  const [project, newer] = [await pawl.project().init(), await pawl.project().init()]
  await project.pawl(['comment', '--kind', 'escalation', '--priority', '0', 'May we drop Windows?'])
  await project.pawl(['comment', '--priority', '3', 'For your information'])
  const { page, shows, press, row, ...visitor } = await visit()
  await visitor.visit('/')
  await shows(new RegExp(`needs you\\s+${project.name}.*${newer.name}.*May we drop Windows`, 's'))

  await visitor.visit(`/projects/${project.name}/inbox`)
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
  await page.keyboard.type('Yes, drop it')
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key)
  await shows('Inbox (1)')
  await page.getByRole('status').getByText('Acknowledged').waitFor()
  await press('Mark as read', undefined, row('For your information'))
  await shows('The inbox is empty')

  project.sweeper('research', 'cp "$PAWL_BRIEF" workspace/brief; reach read')
  await project.idea('wait_for never')
  await project.start()
  await project.pawl(['launch', 'research'])
  await project.reached('read')
  expect(project.read('workspace/brief')).toMatch(/In answer to comment \d+: Yes, drop it/)
  await project.pawl(['stop', '--kill'])
})

test("an open page says when it has lost the daemon, and goes on after a restart with the reader's scroll and typing", async () => {
  const project = await pawl.project().init()
  for (let n = 0; n < 20; n++) await project.idea('')
  const { page, shows, row, ...visitor } = await visit(PHONE)
  await visitor.visit(`/projects/${project.name}/ideas`)
  await row('Idea 15').getByRole('button', { name: 'Reject' }).click()
  await page.keyboard.type('Half a thou')
  const scrolled = await page.evaluate(() => scrollY)
  expect(scrolled).toBeGreaterThan(500)

  pawl.killDaemon()
  await shows(/Idea 15.*The daemon does not answer/s)
  await project.idea('', { title: 'Filed meanwhile' })
  await pawl.pawl(['up'])
  await shows('Filed meanwhile')
  expect(await page.getByRole('alert').count()).toBe(0)
  expect(await page.evaluate(() => scrollY)).toBe(scrolled)
  await page.keyboard.type('ght\n')
  await expect.poll(() => project.rows('comments')).toMatchObject([{ body: 'Half a thought' }])

  await pawl.pawl(['ui', '--new-secret'])
  await shows('This needs the secret in the link')
})

test('it listens where it is told, and the daemon works on if it cannot', async () => {
  const port = await getPort({ host: '127.0.0.2' })
  const env = { PAWL_UI_ADDRESS: `127.0.0.2:${port}` }
  const other = createServer().listen(port, '127.0.0.2')
  onTestFinished(() => void other.close())
  await pawl.pawl(['restart'], { env })
  expect(await pawl.attempt(['ui'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/EADDRINUSE.*PAWL_UI_ADDRESS/s),
  })
  other.close()
  await pawl.pawl(['restart'], { env })
  expect((await visit()).origin).toBe(`http://127.0.0.2:${port}`)
})
