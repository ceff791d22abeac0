import { oneLine } from '../../core/text.ts'
import type { Db } from '../../db/database.ts'
import type { Event } from '../../db/tables.ts'
import { type Colour, print } from './output.ts'

type Line = readonly [label: string, text: string, colour?: Colour]

const VERDICT_COLOURS: Readonly<Record<string, Colour>> = {
  keep: 'green',
  interesting: 'cyan',
  discard: 'gray',
  crash: 'red',
}

function clock({ created_at }: Event): string {
  return created_at.toTimeString().slice(0, 8)
}

/** The events that tell a campaign's story. */
async function storyLine(db: Db, { kind, target_id: id, payload, actor }: Event): Promise<Line | undefined> {
  const [subject = '', what = ''] = kind.split('.')
  const colour = VERDICT_COLOURS[what]
  if (subject === 'candidate' && colour)
    return [
      what,
      `candidate ${id}${payload.run_id ? ` of run ${payload.run_id}` : ''}: ${payload.verdict_reason}`,
      colour,
    ]
  if (kind === 'run.running') {
    const { title } = await db
      .selectFrom('ideas')
      .select('title')
      .where('id', '=', Number(payload.idea_id))
      .executeTakeFirstOrThrow()
    return [`run ${id}`, `${payload.harness} tries: ${title}`]
  }
  if (kind === 'run.failed' || kind === 'run.timed_out')
    return [`run ${id}`, `${payload.error}${payload.counts ? '' : ' (not an attempt)'}`, 'yellow']
  if (subject === 'worker' && !payload.run_id && what === 'running')
    return [`${payload.kind}#${id}`, `starts: ${payload.reason ?? 'on request'}`]
  if (subject === 'worker' && !payload.run_id && payload.error)
    return [`${payload.kind}#${id}`, String(payload.error), 'yellow']
  if (kind === 'idea.seed') return [`seed ${id}`, `from ${actor}: ${payload.title}`, 'gray']
  if (kind === 'project.paused') return ['paused', '`pawl resume` goes on.', 'yellow']
  if (kind !== 'comment.escalation') return undefined
  return [
    'escalation',
    (await db.selectFrom('comments').select('body').where('id', '=', id).executeTakeFirstOrThrow()).body,
    'red',
  ]
}

export async function printStory(db: Db, event: Event): Promise<void> {
  const line = await storyLine(db, event)
  if (line) print(`${clock(event)}  ${line[0].padEnd(12)} ${oneLine(line[1], 400)}`, line[2])
}

export function printEvent(event: Event): void {
  const details = Object.entries(event.payload).map(([key, value]) => `${key}=${oneLine(JSON.stringify(value), 120)}`)
  print(
    `${event.created_at.toISOString()}  ${event.kind} ${event.target_id}  by ${event.actor}  ${details.join(' ')}`.trimEnd(),
  )
}
