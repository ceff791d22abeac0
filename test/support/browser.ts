import { execa } from 'execa'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll } from 'vitest'
import which from 'which'

const NAMES = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
]
const APT = 'apt-get update && apt-get install -y --no-install-recommends chromium'

async function findChromium() {
  const named = process.env.PAWL_CHROMIUM
  const found = await Promise.all((named ? [named] : NAMES).map((name) => which(name, { nothrow: true })))
  return found.find(Boolean)
}

/** conda-forge has no Chromium, so only root on a machine with apt can install it unasked. */
async function provideChromium() {
  const canInstall = !process.env.PAWL_CHROMIUM && process.getuid() === 0 && (await which('apt-get', { nothrow: true }))
  if (canInstall && !(await findChromium())) {
    console.error('Installing chromium with apt ...')
    await execa('sh', ['-c', APT], { env: { DEBIAN_FRONTEND: 'noninteractive' } })
  }
  const found = await findChromium()
  if (!found) throw new Error(`The tests need Chromium. Set PAWL_CHROMIUM to its program, or run: sudo sh -c '${APT}'`)
  return found
}

/** One browser for the file. Gives a function that opens a page, and records what it requests and complains of. */
export function useBrowser() {
  const started = {}
  beforeAll(async () => {
    started.browser = await chromium.launch({ executablePath: await provideChromium() })
  })
  afterAll(() => started.browser?.close())

  return async (url, options = {}) => {
    const page = await started.browser.newPage({ offline: true, ...options })
    const [requests, complaints] = [[], []]
    page.on('request', (request) => requests.push(request.url()))
    page.on('console', (message) => complaints.push(message.text()))
    await page.goto(url)
    return { page, requests, complaints }
  }
}
