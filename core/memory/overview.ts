import { fenced } from '../text.ts'
import { fitSections } from './budget.ts'
import { type Lesson, lessonLine } from './lesson.ts'

/** What opens a brief. `ranked` may be the first of `total`. Empty when not even one lesson fits. */
export function lessonsOverview(ranked: readonly Lesson[], total: number, tokens: number): string {
  const render = (lines: readonly string[], left: number): string =>
    lines.length === 0
      ? ''
      : `## Lessons from this repo's campaigns\n\n${fenced(lines.join('\n'))}${left > 0 ? `\n${left} more: see \`lessons\`.` : ''}`
  return fitSections([{ lines: ranked.map(lessonLine), total, render }], tokens)
}
