import { providePostgres, provideTemporal } from '../../worker/stack/programs.ts'
import { installRealClis } from './real-clis.ts'
import { installTools } from './tools.ts'

/** Installs the programs once, so that no test waits for a download. One that cannot be had fails the run. */
export default async function setup() {
  await providePostgres(console.error)
  await provideTemporal(console.error)
  await installTools()
  await installRealClis()
}
