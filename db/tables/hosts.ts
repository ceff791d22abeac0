import type { Generated } from 'kysely'

interface Hosts {
  name: string
  home: string
  labels: readonly string[]
  lost_after: number
  seen_at: Generated<Date>
  steady_since: Generated<Date>
  lost: Generated<boolean>
  losses: Generated<number>
}

interface Offers {
  host: string
  project_id: number
  harnesses: readonly string[]
  evaluates: boolean
  lacks: readonly string[]
}

export interface HostTables {
  hosts: Hosts
  offers: Offers
  given_up: { worker_id: number; cleared: Generated<boolean> }
}
