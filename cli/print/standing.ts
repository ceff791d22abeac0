import { headRef } from '../../core/refs.ts'
import { change, duration, figure, plural, shellQuoted } from '../../core/text.ts'
import type { Project } from '../../db/tables.ts'
import type { Standing } from '../standing.ts'
import { facts, print, table } from './output.ts'

function gains({ config }: Project, { baseline, head }: Standing): string {
  const lines = config.metrics.map(({ name, role }) => {
    const [from, to] = [baseline.metrics?.[name], head.metrics?.[name]]
    if (from === undefined || to === undefined) return `${name} has no score`
    const figures = head.id === baseline.id ? figure(to) : `${figure(from)} → ${figure(to)} (${change(from, to)})`
    return `${name} ${figures}${role === 'primary' ? '' : `, ${role}`}`
  })
  return lines.join('\n')
}

function spent({ spent: { runs, tokens, usd, hours }, stop }: Standing): string {
  const of = (limit: string | number | undefined): string => (limit === undefined ? '' : ` of ${limit}`)
  return [
    `${runs}${of(stop.max_runs)} runs`,
    `${duration(hours * 3600)}${of(stop.max_hours && duration(stop.max_hours * 3600))}`,
    `${tokens}${of(stop.max_tokens)} tokens`,
    // Tokens without dollars have a price that Pawl does not know.
    ...(usd > 0 || stop.max_usd ? [`$${usd.toFixed(2)}${of(stop.max_usd && `$${stop.max_usd}`)}`] : []),
  ].join(', ')
}

function agents(standing: Standing): string {
  const rows = standing.agents.map(({ id, kind, harness, state, started_at, run_id, title, reason }) => [
    `${kind}#${id}`,
    harness,
    started_at ? duration((Date.now() - started_at.getTime()) / 1000) : state,
    run_id === null ? reason : `run ${run_id}: ${title}`,
  ])
  return table(rows, 60)
}

export function printStanding(project: Project, standing: Standing): void {
  const { head, baseline, keeps, status, stopped_reason, inbox } = standing
  const diff = ['git', '-C', project.path, 'diff', baseline.commit.slice(0, 10), headRef(project.name)]
  print(
    `${project.name}: ${status}${stopped_reason && status !== 'stopped' ? ', stopping' : ''}. ${stopped_reason ?? ''}`.trim(),
    'bold',
  )
  print(
    facts({
      Score: gains(project, standing),
      Head: `candidate ${head.id}, ${keeps === 0 ? 'the baseline' : `${plural(keeps, 'keep')} after the baseline`}`,
      Spent: status !== 'ready' && spent(standing),
      Ideas: Object.entries(standing.ideas)
        .map(([state, count]) => `${count} ${state}`)
        .join(', '),
      Agents: agents(standing),
      'Waiting for': status === 'ready' ? '`pawl run`' : standing.waiting_for,
      Inbox: inbox > 0 && `${plural(inbox, 'message')}: \`pawl inbox\``,
      Code: keeps > 0 && diff.map(shellQuoted).join(' '),
      'Web UI': standing.ui,
    }),
  )
}
