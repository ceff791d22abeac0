import { text } from './fields.ts'

export const hostLabel = text
  .toLowerCase()
  .regex(/^[a-z0-9][\w.-]{0,63}$/, 'takes up to 64 ASCII letters, digits, "-", "_" and "."')

export const hostKeys = {
  remote: text
    .regex(/^[^-\0\n][^\0\n]*$/, 'must be the name or the URL of a git remote')
    .optional()
    .describe('The git remote, by name or URL, through which other hosts share the work. Default: one host does all.'),
  evaluate_on: hostLabel.optional().describe('Only hosts with this label evaluate. It needs `remote`.'),
}
