import type { Home } from '../../home.ts'
import { launch } from '../../processes/launcher.ts'

/** A terminal multiplexer as found on this machine, for one installation. */
export interface Multiplexer {
  readonly home: Home
  readonly program: string
}

export interface TabIds {
  readonly tab: string
  readonly pane: string
}

/** Gives agents tabs in a session of Pawl's own. A tab only shows its agent, which runs under its supervisor. */
export interface Runtime {
  /** Starts the session if need be. */
  open(at: Multiplexer, label: string, argv: readonly string[]): Promise<TabIds>
  /** The tab's text with its scrollback. Rejects if the tab is gone. */
  read(at: Multiplexer, ids: TabIds): Promise<string>
  /** Brings the tab to the front, and gives the arguments that put a terminal in the session. */
  focus(at: Multiplexer, ids: TabIds): Promise<string[]>
  close(at: Multiplexer, ids: TabIds): Promise<unknown>
  /** Ends the session and its server. */
  stop(at: Multiplexer): Promise<unknown>
}

const TIMEOUT_MS = 10_000

/** Without the variables of a multiplexer that Pawl itself was started in, which would refuse to nest. */
export function placeOf(home: Home): { cwd: string; env: NodeJS.ProcessEnv } {
  const outside = Object.entries(process.env).filter(([name]) => !/^(TMUX|HERDR_)/.test(name))
  return { cwd: home.private, env: { ...Object.fromEntries(outside), PAWL_HOME: home.root } }
}

export async function call({ home, program }: Multiplexer, args: readonly string[]): Promise<string> {
  const { code, stdout, stderr } = await launch({ argv: [program, ...args], ...placeOf(home), timeoutMs: TIMEOUT_MS })
  if (code !== 0) throw new Error(stderr || `${program} exited with status ${code}`)
  return stdout.toString()
}
