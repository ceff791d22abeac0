/** All that workflows may know of activities. Types only. */
import type { createHostActivities, createLedgerActivities } from './index.ts'

export type { Child } from './campaign/presentation.ts'
export type { TrunkJob } from './referee/trunk.ts'
export type { Pinned, RunSummary } from './runs/pin.ts'
export type LedgerActivities = ReturnType<typeof createLedgerActivities>
export type HostActivities = ReturnType<typeof createHostActivities>
