const COMMENT_LINE = /^(\/\/.*|\/\*\*((?!\*\/).)*\*\/)$/

/**
 * The source without indentation and comment lines, so that readable code costs no more. Only this text is run,
 * so nothing can hide in what is not counted. Lines keep their numbers.
 * @param {string} source
 * @returns {string}
 */
export function countedCode(source) {
  const lines = source.split('\n').map((line) => line.trim())
  return lines.map((line) => (COMMENT_LINE.test(line) ? '' : line)).join('\n')
}
