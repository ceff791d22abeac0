import { realpathSync } from 'node:fs'
import { watchRepositories } from '../../activities/hosts/lost-repository.ts'
import { sortKeeps } from '../../activities/trunk/changes.ts'
import { syncDocuments } from '../../activities/trunk/documents.ts'
import { saveEnvironment } from '../../adapters/files/caller-environment.ts'
import {
  branchNamed,
  createWorkspace,
  findRoot,
  resolveCommit,
  uncommittedPaths,
} from '../../adapters/git/repository.ts'
import { hasCampaign } from '../../core/config/has-campaign.ts'
import { rolesOf } from '../../core/config/roles.ts'
import { BRIEF_FILE, CONFIG_FILE, WORKSPACE } from '../../core/config/schema.ts'
import { messageOf, PawlError } from '../../core/errors.ts'
import { within } from '../../core/protection.ts'
import type { RegistrationRequest, Survey } from '../../core/survey.ts'
import { listed, oneLine, plural } from '../../core/text.ts'
import { describeFault, evidentFault, type UserQuery, userQueries } from '../../core/user-query.ts'
import type { Db } from '../../db/database.ts'
import { headLine } from '../../db/heads.ts'
import { readInstallation } from '../../db/logins.ts'
import { getProject } from '../../db/projects.ts'
import { lastRebase } from '../../db/submissions.ts'
import type { Project } from '../../db/tables.ts'
import { queryLogin, runUserQuery } from '../../db/user-queries.ts'
import { hostName } from '../../worker/host.ts'
import { awaitSubmission, tellOutcome } from '../candidates.ts'
import { tell, warn } from '../output.ts'
import type { Session } from '../session.ts'
import { type Findings, refuse } from './findings.ts'
import { missingHarnesses } from './machine.ts'
import { registerTryingNoNetwork } from './network.ts'
import {
  baselineFailure,
  pushBaseline,
  refuseTaskConflicts,
  registerForTasks,
  registrationRequest,
} from './register.ts'
import { writeTemplate } from './scaffold.ts'
import { configFileIn, surveyProject } from './survey.ts'
import { createLabels } from './tasks.ts'

const CURES: Readonly<Record<UserQuery['kind'], string>> = {
  when: 'Write one SELECT, which may use :project and :since. `pawl schema` lists the tables.',
  takes: "Write one condition on the columns of `ideas`, such as family = 'parser'.",
}

/** Runs each `when` and `takes` once, as the campaign will. */
export async function checkQueries(
  login: string,
  { config, survey, projectId }: RegistrationRequest,
): Promise<Findings> {
  const findings: Findings = { problems: [], warnings: [] }
  for (const query of userQueries(rolesOf(config))) {
    const evident = evidentFault(query)
    const result = evident
      ? { kind: 'invalid' as const, ...evident }
      : await runUserQuery(login, query, projectId ?? 0, 'now')
    if (result.kind === 'rows') continue
    const fault = `${survey.configFile}: ${describeFault(query, result)}`
    if (result.kind === 'invalid') findings.problems.push(`${fault}\n${CURES[query.kind]}`)
    else findings.warnings.push(fault)
  }
  return findings
}

interface InitOptions {
  readonly baseline?: string | undefined
  readonly rebase?: boolean | undefined
  readonly harness?: string | undefined
}

type Initialised =
  | { readonly kind: 'templates'; readonly root: string; readonly files: readonly string[] }
  | { readonly kind: 'registered'; readonly project: Project; readonly newEvaluator: boolean }

/** The uncommitted changes that the baseline lacks. Files that Pawl takes from the disk do not count. */
async function changesLeftOut({ repository, protection }: Survey): Promise<string[]> {
  const taken = [...protection.always, ...protection.files]
  return (await uncommittedPaths(repository)).filter((path) => !taken.some((each) => within(path, each)))
}

async function warnOfKeepsLeftBehind(db: Db, { projectId, baseline, survey }: RegistrationRequest): Promise<void> {
  if (projectId === null) return
  const [project, line] = [await getProject(db, projectId), await headLine(db, projectId)]
  const left = (await sortKeeps({ ...project, survey }, line, baseline)).untaken.map(({ keep }) => keep)
  if (left.length === 0) return
  const list = left.map(({ id, summary }) => `  ${id}: ${oneLine(summary, 80)}`).join('\n')
  warn(
    `This leaves behind ${plural(left.length, 'keep')} that ${baseline.sha.slice(0, 10)} does not have:\n${list}\n` +
      '`pawl candidate verdict ID keep` brings one back. With --rebase, they all come along.',
  )
}

export async function initialise(session: Session, folder: string, options: InitOptions): Promise<Initialised> {
  session.refuseAgents()
  const root = await findRoot(folder)
  if (realpathSync(folder) !== root && configFileIn(folder))
    throw new PawlError(
      `${folder} has a config, but is inside the repository ${root}.\nMove the config to that root, or run \`git init\` here and commit.`,
    )
  const commit = await resolveCommit(root, options.baseline ?? 'HEAD')
  const configFile = configFileIn(root)
  if (!configFile)
    return { kind: 'templates', root, files: [CONFIG_FILE, BRIEF_FILE].filter((file) => writeTemplate(root, file)) }
  if (writeTemplate(root, BRIEF_FILE))
    warn(`There was no ${BRIEF_FILE}, so Pawl wrote an empty one. Tell the agents there what the project is for.`)

  const surveyed = await surveyProject(session.home, root, configFile, { commit, harness: options.harness })
  for (const warning of [...surveyed.warnings, ...(await missingHarnesses(surveyed))]) warn(warning)
  const [db, host] = [await session.db(), hostName(session.home)]
  // Agents that worked in a repository which has just moved are closed before its new path hides that.
  await watchRepositories({ db, home: session.home, host }, (error) => warn(messageOf(error)))
  await refuseTaskConflicts(db, surveyed, host)
  await createLabels(surveyed.config, surveyed.survey.repository, surveyed.environment)
  if (!hasCampaign(surveyed.config)) {
    if (options.baseline !== undefined)
      throw new PawlError(
        `${surveyed.config.name} has tasks, and no campaign, so it has no baseline.\nLeave out --baseline.`,
      )
    const project = await registerForTasks(db, session.home, host, surveyed, commit)
    return { kind: 'registered', project, newEvaluator: false }
  }
  const asked = await registrationRequest(db, surveyed, commit, options.baseline !== undefined || !!options.rebase)
  const keeps = asked.projectId === null ? [] : (await headLine(db, asked.projectId)).slice(1)
  const branch = await branchNamed(root, options.baseline ?? 'HEAD')
  const request = { ...asked, branch, rebase: !!options.rebase && keeps.length > 0 }
  const login = queryLogin((await session.ledger()).url, await readInstallation(db))
  const queries = await checkQueries(login, request)
  if (queries.problems.length > 0) refuse(queries.problems)
  for (const warning of queries.warnings) warn(warning)
  const changes = request.restart ? await changesLeftOut(request.survey) : []
  if (changes.length > 0) warn(`Uncommitted changes are not in the baseline: ${listed(changes, 8)}.`)
  if (!request.restart && commit !== request.baseline.sha)
    tell(`The baseline stays ${request.baseline.sha.slice(0, 10)}. \`pawl rebase\` moves the keeps onto your commits.`)
  if (request.restart && !request.rebase) await warnOfKeepsLeftBehind(db, request)
  if (request.survey.agentLinks.includes(WORKSPACE)) createWorkspace(root)
  saveEnvironment(session.home, request.survey.repository, surveyed.environment)
  if (request.survey.remote) await pushBaseline(session, request)

  const outcome = await registerTryingNoNetwork(session, request, surveyed.environment)
  if (outcome.kind === 'failed') throw await baselineFailure(request, outcome.error)
  const rebase = request.rebase && (await lastRebase(db, outcome.projectId))
  if (rebase) tellOutcome(await awaitSubmission(session, rebase.id))
  const project = await getProject(db, outcome.projectId)
  for (const warning of await syncDocuments(db, project)) warn(warning)
  return { kind: 'registered', project, newEvaluator: outcome.newEvaluator }
}
