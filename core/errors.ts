/** A failure that the user can mend. Its message names the cause and the cure, and is shown without a stack trace. */
export class PawlError extends Error {
  override readonly name: string = 'PawlError'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
