import { expect, test } from '@jest/globals';
import { argumentsIn } from './arguments.js';

const USAGE = 'checkpoint save NAME [--overwrite] [--task TEXT] [--next TEXT] [--file PATH]';

test.each([
  ['x --task "JWT rotation" --next test', { task: 'JWT rotation', next: 'test' }],
  ['x --task JWT rotation --next test it', { task: 'JWT rotation', next: 'test it' }],
  ['x --task="JWT rotation"', { task: 'JWT rotation' }],
  ["x --task 'it's broken' --next don't stop", { task: "it's broken", next: "don't stop" }],
  ['x —task “JWT rotation” —overwrite', { task: 'JWT rotation', overwrite: true }],
  ['x --next "run npm test --watch"', { next: 'run npm test --watch' }],
  ['x --task "say \\"hi\\" twice"', { task: 'say "hi" twice' }],
  ['x --task "two\nlines"', { task: 'two\nlines' }],
  ['x --file "my notes.md" --file C:\\a\\b.ts', { file: ['my notes.md', 'C:\\a\\b.ts'] }],
  ['x --task fix the "foo" bug', { task: 'fix the "foo" bug' }],
  ['--overwrite x', { overwrite: true }],
])('it reads: %s', (text, options) => {
  expect(argumentsIn(text, USAGE)).toEqual({ name: 'x', ...options });
});

test.each(['', 'two words', 'x --summarize', 'x --task', 'x --unknown y', 'x --overwrite y'])(
  'it refuses: %s',
  (text) => expect(argumentsIn(text, USAGE)).toBeUndefined(),
);

test.each([
  ['two words', { name: 'two words' }],
  ['“a phrase” rest* —all', { name: '"a phrase" rest*', all: true }],
  ['--skip 10 git push --force', { name: 'git push --force', skip: '10' }],
  ['"--all" --al', { name: '"--all" --al' }],
  ['--all', undefined],
])('a query keeps its quotes, and the options that are not ours: %s', (text, expected) => {
  expect(argumentsIn(text, 'session search WORDS [--all] [--skip N]')).toEqual(expected);
});
