import { describeEffect } from '../../core/memory/lesson.ts'
import { oneLine, plural } from '../../core/text.ts'
import { type Block, type Blocks, type Detail, present, shortTable } from './blocks.ts'
import type { Failures } from './failures.ts'
import { keepsOffTheLine, lineage } from './lineage.ts'
import { otherMetrics, outcome, spending } from './outcome.ts'
import { progress } from './progress.ts'
import type { Report } from './read.ts'

const CAUSES: Partial<Record<Failures['cause'], string>> = {
  no_gain: 'No gain',
  unproven: 'A gain that was not proven',
  crash: 'Crashed in the evaluation',
  protected: 'Changed a protected file',
  floor: "Past a metric's floor",
  margin: "Past a guardrail's margin",
  units_differ: 'Measured on other units than its bar',
  holdout: 'Not borne out by the holdout',
  person: 'Overruled by a person',
  no_bar: 'Its bar had no score',
  moved: 'Won, but conflicted with a newer head',
  finished: 'Ended without a commit or a finding',
  failed: 'The agent failed',
  timed_out: 'Ran out of time',
  wrecked: 'Left files that git could not read',
  cancelled: 'Stopped on request or by a budget',
  lost: 'Lost, as in a reboot',
  unprepared: 'Could not be launched',
  stillborn: 'The harness exited at once',
  provider: "The provider's limit, outage or login",
}

function failures(report: Report, counts: boolean, detail: Detail): Blocks {
  const columns = ['Which', 'What it tried', 'Why']
  return report.failures
    .filter((group) => group.counts === counts)
    .map(({ cause, of, count, latest }) => {
      const rows = latest.map(({ name, title, reason }) => [name, title, reason])
      const blocks = shortTable(columns, rows, detail, count)
      return { kind: 'fold', title: CAUSES[cause] ?? cause, aside: plural(count, of), blocks }
    })
}

function lessons(report: Report, detail: Detail): Blocks {
  const rows = report.lessons.map((lesson) => [
    oneLine(lesson.family, 60),
    `${lesson.status}, ${describeEffect(lesson)}`,
    oneLine(lesson.body, 600),
  ])
  return shortTable(['Family', 'Status', 'Lesson'], rows, detail)
}

function closingReport({ closing_report }: Report, { textChars }: Detail): Blocks {
  if (!closing_report) return []
  const { author, body } = closing_report
  const source =
    author === 'daemon' ? 'Written by Pawl, from the ledger.' : `Written by ${author}. Pawl has not checked it.`
  return [
    { kind: 'note', text: source },
    { kind: 'verbatim', text: body.length > textChars ? `${body.slice(0, textChars)}…` : body },
  ]
}

/** An empty section is left out. */
function section(title: string, blocks: Blocks, note?: string): Block | false {
  return (
    present(blocks).length > 0 && {
      kind: 'section',
      title,
      blocks: [!!note && { kind: 'note', text: note }, ...blocks],
    }
  )
}

export function documentOf(report: Report, detail: Detail, withCharts: boolean): Blocks {
  const notTheirFault = 'These say nothing against the ideas.'
  return [
    ...outcome(report),
    section('Progress', withCharts ? progress(report) : []),
    section('Other metrics', otherMetrics(report)),
    section('Lineage and keeps', [...lineage(report, detail), ...keepsOffTheLine(report, detail)]),
    section('What failed', failures(report, true, detail)),
    section("Not the agents' fault", failures(report, false, detail), notTheirFault),
    section('Cost', spending(report)),
    section('Lessons', lessons(report, detail)),
    section('Closing report', closingReport(report, detail)),
  ]
}
