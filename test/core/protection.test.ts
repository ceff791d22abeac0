import { expect, test } from 'vitest'
import { protectedByDefault, protectionBreach } from '../../core/protection.ts'

const PROTECTION = {
  protect: ['eval.py', 'judge', 'tests/**/*.json', 'app/[id].js', '!judge/notes.md'],
  edit: null,
  always: ['pawl.toml', 'prompts/worker.md', 'data'],
  files: ['eval.py', 'judge/check.js', 'app/[id].js'],
}

const breach = (changed, keys = {}) => protectionBreach(changed, { ...PROTECTION, ...keys })

test.each([
  'eval.py',
  'Eval.py',
  'judge/new.js',
  'judge/.hidden',
  'tests/deep/case.json',
  'app/[id].js',
  'pawl.toml',
  'data/answers',
  'prompts',
])('%s is protected', (path) => expect(breach(['train.py', path])).toBe(`It changes ${path}, which is protected.`))

test.each(['eval/__init__.py', 'eval.so', 'eval.cpython-312-x86_64-linux-gnu.so', '__pycache__/eval.cpython-312.pyc'])(
  '%s shadows eval.py',
  (path) => expect(breach([path])).toBe(`It changes ${path}, which shadows the protected eval.py.`),
)

test.each(['train.py', 'src/eval.py', 'eval.js', 'eval.md', 'judgement.js', 'judge/notes.md', 'database.py'])(
  '%s may change',
  (path) => expect(breach([path])).toBeUndefined(),
)

test('edit lists all that may change, and lifts no protection', () => {
  const edit = ['src', '*.py']
  expect(breach(['src/a/b.c', 'train.py'], { edit })).toBeUndefined()
  expect(breach(['src/a.c', 'Makefile'], { edit })).toBe('It changes Makefile, which is outside `edit`.')
  expect(breach(['eval.py'], { edit })).toContain('protected')
})

test('a list of exceptions alone covers all the rest', () => {
  expect(breach(['src/a.c'], { edit: ['!docs'] })).toBeUndefined()
  expect(breach(['docs/a.md'], { edit: ['!docs'] })).toContain('outside')
  expect(breach(['Makefile'], { protect: ['!src'] })).toContain('protected')
  expect(breach(['Makefile'], { protect: [] })).toBeUndefined()
})

test.each([
  ['python train.py', []],
  ['python retrieval.py', []],
  ['python train.py && python ./evaluate.py --quick', ['evaluate.py']],
  ['python -m tools.run_bench', ['tools/run_bench.py']],
  ['sh "my eval.sh"|tee log', ['my eval.sh']],
  [['sh', 'my eval.sh'], ['my eval.sh']],
  [['bash', '-c', 'run --script=evaluate.py'], ['evaluate.py']],
  ['python untracked_eval.py', []],
])('by default, %j protects %j', (command, files) => {
  const tracked = ['train.py', 'retrieval.py', 'evaluate.py', 'tools/run_bench.py', 'my eval.sh']
  expect(protectedByDefault(command, tracked)).toEqual(files)
})
