/** A valid reading. */
export const reading = (metrics, units = {}) => ({ kind: 'valid', metrics, units })

/** Runs a verdict rule to its end. `answer` gives the reading for each question. */
export function inquire(inquiry, answer) {
  const asked = []
  let step = inquiry.next()
  while (!step.done) {
    asked.push(step.value)
    step = inquiry.next(answer(step.value))
  }
  return { result: step.value, asked }
}
