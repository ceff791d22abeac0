export const code = (text) => `\`${text}\``

/** Nothing for no rows. Cells are not padded, so that a changed key changes one line. */
export function table(heads, rows) {
  if (rows.length === 0) return undefined
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`
  return [heads, heads.map(() => '---'), ...rows].map(line).join('\n')
}

export const sentences = (...parts) => parts.filter(Boolean).join(' ')

/** Joins the blocks that are not empty, under a note for whoever is about to edit the page. */
export function page(source, blocks) {
  const note = `<!-- Generated from ${source} by \`npm run docs\`. Do not edit. -->`
  return `${[note, ...blocks].filter(Boolean).join('\n\n')}\n`
}
