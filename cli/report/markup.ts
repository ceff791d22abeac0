import { printable } from '../../core/text.ts'

/** HTML that is safe as it stands. */
export class Markup {
  constructor(readonly source: string) {}
}

type Value = Markup | string | number | false | readonly Value[]

function sourceOf(value: Value): string {
  if (value instanceof Markup) return value.source
  if (typeof value === 'object') return value.map(sourceOf).join('')
  return value === false ? '' : printable(String(value)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`)
}

/** Escapes every value that is not itself `Markup`. */
export function markup(parts: TemplateStringsArray, ...values: readonly Value[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...values.map(sourceOf)))
}
