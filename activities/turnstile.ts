/** Most urgent first: a slot stands empty until its last agent's commits are pinned and the next is launched. */
const STEPS = ['launch', 'pin', 'screen'] as const
type Step = (typeof STEPS)[number]

const AT_ONCE = 2
/** A step that takes longer is waiting for a disk or for `setup`, and holds nobody up. */
const LONGEST_TURN_MS = 500

const waiting: Record<Step, (() => void)[]> = { launch: [], pin: [], screen: [] }
let inside = 0

function admit(): void {
  const next = inside < AT_ONCE && STEPS.map((step) => waiting[step]).find((line) => line.length > 0)
  if (!next) return
  inside++
  next.shift()?.()
}

/** Agents that end together are served one after another. Served all at once, each slot would wait for the last. */
export async function inTurn<T>(step: Step, work: () => Promise<T>): Promise<T> {
  await new Promise<void>((enter) => {
    waiting[step].push(enter)
    admit()
  })
  let timer: NodeJS.Timeout | undefined
  const result = Promise.resolve().then(work)
  await Promise.race([result.catch(() => {}), new Promise((leave) => (timer = setTimeout(leave, LONGEST_TURN_MS)))])
  clearTimeout(timer)
  inside--
  admit()
  return result
}
