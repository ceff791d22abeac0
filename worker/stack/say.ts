/** Tells the user, in one line, what is being installed or created. */
export type Say = (line: string) => void
