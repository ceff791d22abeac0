import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { change, duration, fenced, figure, fill, oneLine, printable, shellQuoted, storable } from '../../core/text.ts'

test('storable text has no NUL and no half of a pair', () => expect(storable('a\0b\uD83D😀')).toBe('a\uFFFDb\uFFFD😀'))

test('printable text cannot steer a terminal', () => {
  expect(printable('\x1b[31mred\x1b[0m\x1b[2J\tok\r\n')).toBe('red\tok\n')
  expect(printable('a\bb\u202Ec')).toBe('a\uFFFDb\uFFFDc')
  expect(printable('10%\r20%')).toBe('10%\n20%')
})

test('one line is cut between characters', () => {
  expect(oneLine(' a\n\n b ')).toBe('a b')
  expect(oneLine('ab😀cd', 4)).toBe('ab…')
  expect(oneLine('a😀cde', 4)).toBe('a😀…')
})

test('figures are short', () => {
  expect([0.1 + 0.2, 123_456_789, 2.635_983_08].map(figure)).toEqual(['0.3', '123456789', '2.635983'])
  expect([change(200, 150), change(-4, -2), change(0, 3), change(3, 3)]).toEqual(['-25%', '+50%', '+3', '0%'])
  expect([0, 0.004, 1.26, 45.2, 600, 9000].map(duration)).toEqual(['0 s', '4 ms', '1.3 s', '45 s', '10 min', '2.5 h'])
})

test('a filled-in value stays as it is', () =>
  expect(fill('{{a}} {{b}} {{constructor}}', { a: '{{b}} $&', b: 2 })).toBe('{{b}} $& 2 {{constructor}}'))

test('a text cannot close its fence', () => expect(fenced('```\nx')).toBe('````data\n```\nx\n````'))

test.each(['plain', 'two words', "it's", '$HOME *', ''])('a shell reads %j back', (word) =>
  expect(execFileSync('sh', ['-c', `printf '[%s]' ${shellQuoted(word)}`], { encoding: 'utf8' })).toBe(`[${word}]`),
)
