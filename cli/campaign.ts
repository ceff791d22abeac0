import { projectHarness } from '../activities/agents/project-harness.ts'
import { callerEnvironment } from '../activities/caller-environment.ts'
import { reachedStop } from '../core/campaign/stop.ts'
import { rolesOf } from '../core/config/roles.ts'
import { agentEnvironment } from '../core/environment.ts'
import { PawlError } from '../core/errors.ts'
import { type Cursor, cursorNow, eventsSince } from '../db/events.ts'
import { readProgress } from '../db/progress.ts'
import { activate, getProject, withProjectLocked } from '../db/projects.ts'
import type { Project } from '../db/tables.ts'
import { initialise } from './init/initialise.ts'
import { printRegistered } from './init/report.ts'
import { webUi } from './links.ts'
import { printStory } from './print/events.ts'
import { exitWhenUnread, print, warn } from './print/output.ts'
import { printStanding } from './print/standing.ts'
import type { Session } from './session.ts'
import { readStanding } from './standing.ts'
import { waitFor } from './wait.ts'

/** Says which account pays for each harness, before anything is spent. */
async function checkLogins({ home }: Session, { config, path, survey }: Project): Promise<void> {
  const roles = rolesOf(config).filter(({ maxConcurrent }) => maxConcurrent > 0)
  if (roles.some(({ kind, harnesses }) => kind === 'runs' && harnesses.length === 0))
    throw new PawlError(
      'No coding agent is installed.\nInstall claude, codex or pi, or describe your own in [harness.<name>].',
    )
  const env = agentEnvironment(callerEnvironment(home, survey.repository), config.evaluate_env, [])
  const models = new Map(
    roles.flatMap((role) => role.harnesses.map((name) => [name, role.model[name] ?? null] as const)),
  )
  const logins = await Promise.all(
    [...models].map(async ([name, model]) => ({
      name,
      ...(await projectHarness(name, config, path).checkLogin(env, model)),
    })),
  )
  const problems = logins.flatMap((login) => (login.kind === 'missing' ? login.problem : []))
  if (problems.length > 0) throw new PawlError(`${problems.join('\n\n')}\nOr take it out of \`harnesses\`.`)
  for (const login of logins) if (login.kind === 'ready') print(`Who pays for ${login.name}: ${login.account}`)
}

/** Starts or resumes it, unless its `[stop]` would end it at once. */
export async function startCampaign(session: Session, projectId: number): Promise<void> {
  await withProjectLocked(await session.db(), projectId, async (tx, project) => {
    const reached = reachedStop(project.config, await readProgress(tx, project))
    const wrappingUp = project.status === 'active' && reached
    if (wrappingUp) return
    if (reached && project.status === 'stopped')
      throw new PawlError(
        `${project.name} cannot go on. ${reached.reason}\nRaise or remove ${reached.cause} under [stop], then run \`pawl run\`.`,
      )
    await activate(tx, projectId)
  })
  await session.daemon()
}

async function follow(session: Session, projectId: number, since: Cursor): Promise<void> {
  const db = await session.db()
  let cursor = since
  process.once('SIGINT', () => {
    print('\nDetached. The campaign goes on: `pawl status` shows it, and `pawl stop` ends it.')
    process.exit(0)
  })
  exitWhenUnread()
  print('The campaign runs. Ctrl-C only detaches.\n')
  const project = await waitFor(session, async () => {
    const now = await getProject(db, projectId)
    const news = await eventsSince(db, projectId, cursor)
    for (const event of news.events) await printStory(db, event)
    cursor = news.cursor
    return now.stopped_at ? now : undefined
  })
  print()
  printStanding(project, await readStanding(db, project, await webUi(session)))
}

export async function runCampaign(
  session: Session,
  folder: string,
  options: { harness?: string | undefined; detach?: boolean },
): Promise<void> {
  const result = await initialise(session, folder, { harness: options.harness })
  if (result.kind === 'templates')
    throw new PawlError(
      `${result.root} had no config, so Pawl wrote ${result.files.join(' and ')}.\nDescribe your project there, then run \`pawl run\` again.`,
    )
  const { project } = result
  const db = await session.db()
  await printRegistered(db, project, result.newEvaluator)
  await checkLogins(session, project)
  const { target: _, ...bounds } = project.config.stop
  if (Object.keys(bounds).length === 0)
    warn('Nothing bounds this campaign. Set max_runs, max_hours, max_tokens or max_usd under [stop].')
  const cursor = await cursorNow(db)
  await startCampaign(session, project.id)
  const ui = await webUi(session)
  if (ui) print(`Web UI: ${ui.project(project.name)}`)
  if (options.detach) return print('The campaign runs in the background. `pawl status` shows it.')
  await follow(session, project.id, cursor)
}
