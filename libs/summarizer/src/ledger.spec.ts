import { expect, test } from '@jest/globals';
import { estimateText } from '#formats';
import { call, calls, range, result, toolResult, toolUse } from '../../../test/support/messages.js';
import { summaryOf, thread } from '../../../test/support/summaries.js';
import { ledgerOf } from './ledger.js';

const ledger = (messages, options) => ledgerOf([thread(messages, options)], 1500);
const used = (name, input, output) => [call('a', name, input), result('a', output)];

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
  ['apply_patch verification failed: no such lines', true],
  ['The sandbox rejected this command.', true],
  ['Wall time: 1 seconds\nOutput:\n[{"type":"text","text":"Error: no tab"}]', true],
  ['{"output":"Error: as expected","metadata":{"exit_code":0}}', false],
  ['Chunk ID: 1\nProcess exited with code 0\nOutput:\nexit code 2', false],
  ['this.showError(message);', false],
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

const chunk = (state, text = '') =>
  `Chunk ID: 1f\nWall time: 1.0 seconds\nProcess ${state}\nOriginal token count: 3\nOutput:\n${text}`;
const itemsOf = (messages) => ledger(messages).failures.split('\n').slice(1);

test('a process fails as the command that started it, with all its output and no header', () => {
  const poll = (output) => used('write_stdin', { session_id: 7, chars: '' }, output);
  expect(
    itemsOf([
      ...used(
        'exec_command',
        { cmd: 'make', yield_time_ms: 9 },
        chunk('running with session ID 7'),
      ),
      ...poll(chunk('running with session ID 7', 'no rule\n')),
      ...poll(chunk('exited with code 2', 'stop')),
    ]),
  ).toEqual(['- exec_command({"cmd":"make"}) [e6]', '    Exit code 2', '    no rule', '    stop']);
});

test('input that a process refuses is a failure of its own', () => {
  expect(
    itemsOf([
      ...used('exec_command', { cmd: 'top' }, chunk('running with session ID 7')),
      ...used('write_stdin', { session_id: 7, chars: 'q' }, 'write_stdin failed: it is closed'),
    ]),
  ).toEqual(['- write_stdin({"session_id":7,"chars":"q"}) [e4]', expect.stringMatching(/closed/)]);
});

test("Claude Code's background command fails as itself", () => {
  const report = '<status>failed</status>\n<exit_code>3</exit_code>\n<output>\nno disk\n</output>';
  expect(
    itemsOf([
      ...used('Bash', { command: 'make' }, 'Command running in background with ID: b1'),
      ...used('TaskOutput', { task_id: 'b1' }, report),
    ]),
  ).toEqual(['- Bash({"command":"make"}) [e4]', '    Exit code 3', '    no disk']);
});

test.each([
  ['tsc 2>&1 | head', 'src/a.ts(1,2): error TS2304: no x', true],
  ['pytest 2>&1 | tail -1', '=== 1 failed, 2 passed ===', true],
  ['mix test 2>&1 | tail -1', '12 tests, 3 failures', true],
  ['cargo build || true', 'Compiling\nerror[E0425]: no x', true],
  ['mix test 2>&1 | tail -1', '12 tests, 0 failures', false],
  ['cat old.log | head', 'src/a.ts(1,2): error TS2304: no x', false],
])('%s with the output %j has failed: %s', (command, output, failed) => {
  expect(itemsOf(used('bash', { command }, output)).length > 0).toBe(failed);
});

test('an exit code in a file that was read is no failure', () => {
  expect(itemsOf(used('read', { path: 'a.js' }, 'return { exitCode: 1 };'))).toEqual([]);
});

test('the calls of an aborted reply neither fail nor touch a file', () => {
  const line = (message) => ({ type: 'message', message });
  const content = [{ type: 'toolCall', id: 'a', name: 'write', arguments: { path: 'a.ts' } }];
  const messages = [
    line({ role: 'assistant', content, stopReason: 'aborted' }),
    line({ role: 'toolResult', toolCallId: 'a', content: 'No result', isError: true }),
  ];
  expect(ledger(messages, { format: 'pi' }).text).toBe('');
});

test('a call that works in the end says so, also in a later ledger, until it fails again', () => {
  const run = (output) => used('bash', { command: 'make' }, output);
  const { text } = ledger([...run('Error: x'), ...run('ok'), ...run('ok')]);
  expect(text).toContain('[e2], then worked [e4]\n');
  expect(ledger([text]).text).toBe(text);
  expect(ledger([text, ...run('Error: y')]).text).not.toContain('worked');
});

test('the first diagnostic is kept in place of what a script prints around it', () => {
  const noise = range(200).map((at) => `> step ${at} of the error checks`);
  const output = [...noise, 'a.ts:3:1: error: no x', ...noise, 'Command exited with code 2'];
  expect(itemsOf(used('bash', { command: 'make' }, output.join('\n'))).slice(1)).toEqual([
    '    … a.ts:3:1: error: no x',
    '    … Command exited with code 2',
  ]);
});

test("a long edit does not crowd out its file's path", () => {
  const path = `/${'folder/'.repeat(20)}a.ts`;
  const input = { all: false, path, old: 'x '.repeat(2000), new: 'y '.repeat(2000) };
  expect(ledger(used('edit', input, 'Error: no match')).failures).toContain(path);
});

test('a call keeps only its latest error before another call is left out', () => {
  const { text } = ledger([
    ...range(200).flatMap((at) => used('bash', { command: 'make' }, `Error ${at}`)),
    ...used('bash', { command: 'lint' }, 'Error: style'),
  ]);
  expect(text).toMatch(/200 times\n {4}Error 199\n[^]*style$/);
});

test('the ledger takes more than half of a summary only to keep failed calls', async () => {
  const failing = range(35).flatMap((at) => used('bash', { command: `make ${at}` }, 'Error: x'));
  const needed = estimateText(ledger(failing).text);
  const maxTokens = Math.ceil(needed * 1.7);
  expect((await summaryOf(failing, { maxTokens })).ledger.text).not.toContain('left out');
  const reading = range(500).flatMap((at) => used('read', { path: `src/${at}.ts` }));
  const { ledger: files } = await summaryOf(reading, { maxTokens });
  expect(estimateText(files.text)).toBeLessThanOrEqual(maxTokens / 2);
});

test('commands and patches change files, a call without a result does not, and a file is listed once', () => {
  const { files } = ledger([
    ...used('read', { path: '/repo/src/a.ts' }),
    ...used('shell', { cmd: "sed -i 's/x.y/z.ts/' src/a.ts && cat b.md; git rm c.md" }),
    ...used('apply_patch', { input: '*** Update File: d.rs\n*** Move to: e.rs' }),
    call('b', 'write', { path: 'f.ts' }),
  ]);
  expect(files.map(({ path, changed }) => `${path} ${changed}`)).toEqual([
    'b.md false',
    'f.ts false',
    'c.md true',
    'd.rs true',
    'e.rs true',
    '/repo/src/a.ts true',
  ]);
});

test('an id keeps all of its digits', () => {
  const input = '{"id":12345678901234567891}';
  const messages = [call('a', 'get', {}), result('a', 'Error: no such id')];
  messages[0].tool_calls[0].function.arguments = input;
  expect(ledger(messages).failures).toContain(`get(${input})`);
});
