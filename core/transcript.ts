/** One step of what an agent did, whatever its harness. The text is the agent's, and is not yet safe to print. */
export interface Entry {
  /** `output` is a line of a program whose format Pawl does not know. */
  readonly kind: 'prompt' | 'thought' | 'reply' | 'tool' | 'result' | 'output'
  readonly text: string
}
