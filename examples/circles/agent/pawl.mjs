import { execFileSync } from 'node:child_process'

/**
 * Runs the `pawl` on the agent's PATH, which acts with the agent's own login.
 * @param {...string} args
 * @returns {string} its stdout
 */
export function pawl(...args) {
  return execFileSync('pawl', args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] })
}

/**
 * @param {string} statement
 * @returns {Record<string, any>[]}
 */
export function query(statement) {
  return JSON.parse(pawl('sql', statement, '--json'))
}

/**
 * @param {string} text
 * @returns {string} the text as an SQL literal
 */
export function literal(text) {
  return `'${text.replaceAll("'", "''")}'`
}
