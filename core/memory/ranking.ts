import type { Metric } from '../config/schema.ts'
import type { Lesson } from './lesson.ts'

type Ranked = Omit<Lesson, 'body'>
type Wanted = readonly Pick<Metric, 'name' | 'role'>[]

function wordsOf(name: string): string[] {
  return (
    name
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  )
}

/** From 0, the project's primary, to 4, a metric that has nothing to do with the project. */
function relevance(metric: string | null, wanted: Wanted): number {
  if (metric === null) return 3
  const own = wanted.find(({ name }) => name === metric)
  if (own) return own.role === 'primary' ? 0 : 1
  const words = new Set(wordsOf(metric))
  return wanted.some(({ name }) => wordsOf(name).some((word) => words.has(word))) ? 2 : 4
}

/**
 * The most useful first. Effects in different metrics do not compare, so no comparator can take them into account:
 * the lessons are ordered without them, and then those of one metric swap places among themselves.
 */
export function rankLessons<T extends Ranked>(lessons: readonly T[], wanted: Wanted): T[] {
  const relevances = new Map(
    [...new Set(lessons.map(({ metric }) => metric))].map((metric) => [metric, relevance(metric, wanted)]),
  )
  const tier = ({ metric, status }: T): number => 2 * (relevances.get(metric) ?? 0) + (status === 'untested' ? 1 : 0)
  const ordered = lessons.toSorted((a, b) => tier(a) - tier(b) || b.project_id - a.project_id)
  const peersOf = (lesson: T): string => `${tier(lesson)}/${lesson.metric}`
  const peers = new Map(ordered.map((lesson) => [peersOf(lesson), [] as T[]]))
  for (const lesson of ordered) peers.get(peersOf(lesson))?.push(lesson)
  for (const group of peers.values()) group.sort((a, b) => Math.abs(b.effect ?? 0) - Math.abs(a.effect ?? 0)).reverse()
  return ordered.map((lesson) => peers.get(peersOf(lesson))?.pop() ?? lesson)
}
