import { expect, test } from '@jest/globals';
import { isCheapToParse } from './markdown-cost.js';

test.each([
  ['nested lists', `${'- '.repeat(300)}a`],
  ['nested quotes after a carriage return', `a\r${'>'.repeat(300)}a`],
  ['lists nested by indentation', `${' '.repeat(100)}- a`],
  ['emphasis', '*a '.repeat(1000)],
  ['many blocks of emphasis', `${'*a '.repeat(700)}\n\n`.repeat(5)],
  ['brackets around a long text', `${'['.repeat(300)}${'a '.repeat(9000)}${']'.repeat(300)}`],
  ['a wide table of short rows', `${'|a'.repeat(150)}\n${'|-'.repeat(150)}\n${'a\n'.repeat(300)}`],
  ['an address that ends in entities', `www.a.b/${'&a;'.repeat(2000)}a`],
])('%s would hold the parser up', (_, text) => {
  expect(isCheapToParse(text)).toBe(false);
});

test('a long answer with lists, code, links and a table would not', () => {
  const section = [
    '## A step',
    '1. **Read** [the page](https://example.com/a_b?c=d)\n   - and `its_notes`\n     > in full',
    '```js\nconst [first_row] = rows[0] || [];\n```',
    `| a | b | c |\n|---|---|---|\n${'| 1 | 2 | 3 |\n'.repeat(20)}`,
    'Some words. '.repeat(80),
  ].join('\n\n');
  expect(isCheapToParse(`${section}\n\n`.repeat(12))).toBe(true);
});
