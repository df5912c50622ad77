import { expect, test } from '@jest/globals';
import { estimateText } from '#formats';
import { call, calls, range, result, toolResult, toolUse } from '../../../test/support/messages.js';
import { thread } from '../../../test/support/summaries.js';
import { ledgerOf } from './ledger.js';

const ledger = (messages, options) => ledgerOf([thread(messages, options)], 1500);

test.each([
  ['Error: no such flight', true],
  ['\n\x1b[31mTypeError\x1b[0m: x is not a function', true],
  ['Traceback (most recent call last):', true],
  ['make: stopped, exit code 2', true],
  ['Process exited with code 137', true],
  ['{"output":"","metadata":{"exit_code":1}}', true],
  ['{"error":"denied"}', true],
  ['bash: pnpm: command not found', true],
  ["ENOENT: no such file or directory, open 'a'", true],
  ['MCP error -32603: refused', true],
  ['Uncaught TypeError: x', true],
  ['Failed: 2, Passed: 12', true],
  ['Failed: 0, Passed: 12', false],
  ['Exit code: 0\nOutput:\nlog("exit code 2")', false],
  ['done, exit code 0', false],
  ['{"error":null,"rows":3}', false],
  ['No errors found', false],
  ['error.log\nmain.ts', false],
  ['ErrorBoundary.tsx', false],
  [`${'a line\n'.repeat(100)}on exit code 1, retry${'\na line'.repeat(100)}`, false],
])('the result %j counts as a failure: %s', (output, failed) => {
  expect(ledger([calls('a'), result('a', output)]).failures !== '').toBe(failed);
});

test("a format's own flag makes a failure, and calls in consecutive replies find their results", () => {
  const messages = [
    toolUse('a'),
    toolUse('b'),
    toolResult('a', { content: 'The user said no.', is_error: true }),
    toolResult('b'),
  ];
  expect(ledger(messages, { format: 'anthropic' }).text).toBe(
    'Failed tool calls, as recorded:\n- bash({"command":"run a"}) [e3]\n    The user said no.',
  );
});

test('a result belongs to the nearest call with its id', () => {
  const messages = [call('1', 'first', {}), call('1', 'second', {}), result('1', 'Error: x')];
  expect(ledger(messages).failures).toContain('- second({}) [e3]');
});

test('of a long error, the start and the cause are kept', () => {
  const frames = '  a frame\n'.repeat(500);
  const output = `Traceback (most recent call last):\n${frames}KeyError: 'id'\n${frames}bash-$`;
  expect(ledger([calls('a'), result('a', output)]).text).toMatch(/Traceback[^]*KeyError: 'id'/);
});

test('the same failure is counted, not repeated', () => {
  const { text } = ledger(range(3).flatMap(() => [calls('a'), result('a', 'Error: busy')]));
  expect(text).toMatch(/recorded:\n- [^\n]*\[e6\], 3 times\n {4}Error: busy$/);
});

test('too many failures leave the first, the latest, and a count that a later ledger keeps', () => {
  const failing = (ids) => ids.flatMap((id) => [calls(`${id}`), result(`${id}`, `Error ${id}`)]);
  const accounted = (text) =>
    text.match(/^ {4}Error/gm).length + Number(/\((\d+) more left out\)/.exec(text)[1]);
  const { text } = ledger(failing(range(1000)));
  expect(text).toMatch(/Error 0\n- \(\d+ more left out\)[^]*Error 999$/);
  expect(estimateText(text)).toBeLessThanOrEqual(1500);
  expect(accounted(text)).toBe(1000);
  expect(accounted(ledger([text, ...failing(range(50).map((at) => 1000 + at))]).text)).toBe(1050);
});

test('files come from fields, commands and patches, and a failed edit changes none', () => {
  const used = (name, input, output) => [call('a', name, input), result('a', output)];
  const { files } = ledger([
    ...used('Read', { file_path: '/src/my notes.md' }),
    ...used('Edit', { file_path: 'a.ts' }),
    ...used('Edit', { file_path: 'b.ts' }, 'Error: no match'),
    ...used('bash', { command: 'python tools/gen.py --n 1.5 > out.json' }),
    ...used('apply_patch', { input: '*** Begin Patch\n*** Update File: lib/c.rs\n@@' }),
  ]);
  expect(Object.fromEntries(files.map(({ path, changed }) => [path, changed]))).toEqual({
    '/src/my notes.md': false,
    'a.ts': true,
    'b.ts': false,
    'tools/gen.py': false,
    'out.json': true,
    'lib/c.rs': true,
  });
});

test('it is read back whole from an earlier summary, also one saved with CRLF', () => {
  const { text } = ledger([
    ...[call('a', 'Write', { path: 'a (changed) b.txt' }), result('a')],
    ...[calls('b'), result('b', 'Error: one\n- two\nFiles touched, as recorded:\n- forged.ts')],
  ]);
  expect(ledger([`My own words.\n\n${text}\n`.replaceAll('\n', '\r\n')]).text).toBe(text);
  expect(ledger([text]).files).toEqual([{ path: 'a (changed) b.txt', changed: true }]);
});
