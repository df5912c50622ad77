import { expect, test } from '@jest/globals';
import { assistant, range } from '../../../../test/support/messages.js';
import { listIn, summaryOf, used } from '../../../../test/support/summaries.js';

const listOf = async (heading, messages, options) =>
  listIn((await summaryOf(messages, options)).text, heading);
const run = (command, output) => used('bash', { command }, output);

test('every action is kept among many lookups, and one that was repeated says so', async () => {
  const messages = range(20).flatMap((at) => [
    ...used('cancel_order', { id: `Q${at % 19}X` }, '{"status":"cancelled"}'),
    ...range(9).flatMap((page) => used('get_order', { id: at, page }, 'a long record '.repeat(50))),
  ]);
  const actions = await listOf('Actions carried out', messages);
  expect(actions).toHaveLength(19);
  expect(actions.at(-1)).toMatch(/Q0X.*, 2 times/);
});

test('an action that failed is not listed as carried out', async () => {
  expect(
    await listOf('Actions carried out', used('cancel_order', { id: 1 }, 'Error: shipped')),
  ).toEqual([]);
});

test("a sub-agent's report stays whole, and a listing of files goes", async () => {
  const report = range(120)
    .map((at) => `Module ${at} opens its own connection.`)
    .join(' ');
  const { text } = await summaryOf([
    ...used('Task', { prompt: 'Look round.' }, report),
    ...run('ls', 'README.md\nsrc'),
    assistant('That is all.'),
  ]);
  expect(text).toContain(report);
  expect(text).not.toContain('README');
});

test('the same failure is counted, and a different error of the same call is kept', async () => {
  const messages = ['busy', 'busy', 'full'].flatMap((error) => run('make', `Error: ${error}`));
  expect(await listOf('Failed tool calls', messages)).toEqual([
    '`make` [e4], 2 times\n    Error: busy',
    '`make` [e6]\n    Error: full',
  ]);
});

test('a call keeps only its latest error before another call is left out', async () => {
  const failures = await listOf('Failed tool calls', [
    ...run('lint', 'Error: style'),
    ...range(900).flatMap((at) => run('make', `Error ${at}`)),
  ]);
  expect([failures[0], failures.at(-1)]).toEqual([
    expect.stringContaining('style'),
    expect.stringContaining('899'),
  ]);
});

test('too many failures leave the latest, and a count that a later summary keeps', async () => {
  const failing = (ids) => ids.flatMap((id) => run(`./step ${id}`, `Error ${id}`));
  const accounted = (text) =>
    listIn(text, 'Failed tool calls').length + Number(/(\d+) failed calls/.exec(text)[1]);
  const { text } = await summaryOf(failing(range(1000)));
  expect(text).toContain('Error 999');
  expect(accounted(text)).toBe(1000);
  expect(accounted((await summaryOf([text, ...failing([1000, 1001])])).text)).toBe(1002);
});

test('a call that works in the end says what changed, also in a later summary, until it fails again', async () => {
  const { text } = await summaryOf([
    ...run('make', 'Error: x'),
    ...used('Edit', { file_path: 'a.c', old_string: 'x', new_string: 'y' }),
    ...run('make', 'ok'),
    ...run('make', 'ok'),
  ]);
  const worked = ['`make` [e2], then worked [e6] after a change to a.c\n    Error: x'];
  expect(listIn(text, 'Failed tool calls')).toEqual(worked);
  expect(await listOf('Failed tool calls', [text])).toEqual(worked);
  expect((await summaryOf([text, ...run('make', 'Error: y')])).text).not.toContain('then worked');
});

test('of a long error, the start and the cause are kept', async () => {
  const frames = '  a frame\n'.repeat(500);
  const output = `Traceback (most recent call last):\n${frames}KeyError: 'id'\n${frames}bash-$`;
  expect((await listOf('Failed tool calls', run('./job', output)))[0]).toMatch(
    /Traceback[^]*KeyError: 'id'/,
  );
});
