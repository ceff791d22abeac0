/** A note is worth knowing, and a problem stops Pawl from working. Both name the cure. */
export type Result = readonly [state: 'ok' | 'note' | 'problem', detail: string]

export type Probe = readonly [name: string, run: () => Promise<Result>]
