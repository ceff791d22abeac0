import { fitSections, type Section } from './budget.ts'

/** The first lines of a longer list. */
export interface Excerpt {
  readonly lines: readonly string[]
  readonly total: number
}

export type Briefing = Readonly<Record<'journal' | 'inbox' | 'heads' | 'lessons', Excerpt>>

function section(title: string, { lines, total }: Excerpt, rest: string): Section {
  const render = (shown: readonly string[], left: number): string =>
    [`# ${title}`, ...shown, ...(left > 0 ? [`(${left} more: ${rest})`] : total === 0 ? ['(none)'] : [])].join('\n')
  return { lines, total, render }
}

/** What an orchestrator needs to carry on, headings included, within the budget. */
export function wakeText({ journal, inbox, heads, lessons }: Briefing, tokens: number): string {
  const sections = [
    section('Journal, newest first', journal, `pawl journal --limit ${journal.total}`),
    section('Inbox', inbox, 'pawl inbox --all'),
    section('Heads', heads, 'pawl status --all'),
    section('Lessons', lessons, 'pawl sql "SELECT * FROM lessons"'),
  ]
  return fitSections(sections, tokens)
}
