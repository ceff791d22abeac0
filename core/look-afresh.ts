/** A signal that asks a campaign to forget which children it has started. Like `lookAgain`, it carries nothing. */
export const LOOK_AFRESH = 'lookAfresh'
