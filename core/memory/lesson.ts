import { oneLine, signed } from '../text.ts'

export interface Lesson {
  readonly project_id: number
  readonly family: string
  readonly status: 'dead' | 'promising' | 'untested'
  /** The best change seen, signed: a time that fell is negative. */
  readonly effect: number | null
  readonly metric: string | null
  readonly body: string
}

export function describeEffect({ effect, metric }: Pick<Lesson, 'effect' | 'metric'>): string {
  return effect === null ? 'not measured' : `${oneLine(metric ?? '', 40)} ${signed(effect, 3)}`
}

export function lessonLine(lesson: Lesson): string {
  return `${oneLine(lesson.family, 40)}: ${lesson.status}, ${describeEffect(lesson)}. ${oneLine(lesson.body, 110)}`
}
