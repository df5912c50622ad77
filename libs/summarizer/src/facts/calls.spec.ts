import { expect, test } from '@jest/globals';
import { assistant, range } from '../../../../test/support/messages.js';
import { listIn, summaryOf, thread, used } from '../../../../test/support/summaries.js';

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

test.each([
  ['cancel_order', { id: 3 }, 'Could not cancel order 3', true],
  ['refund', { id: 3 }, 'Sorry, this booking cannot be refunded.', true],
  ['refund', { id: 3 }, 'Order not found', true],
  ['refund', { id: 3 }, 'Fehler: nicht möglich', true],
  ['refund', { id: 3 }, '{"result":{"ok":false}}', true],
  [
    'edit_file',
    { path: 'a.py', old_string: 'x', new_string: 'y' },
    'String to replace not found in file.',
    true,
  ],
  [
    'bash',
    { command: 'git push' },
    'To a.git\n ! [rejected] main\nerror: failed to push some refs',
    true,
  ],
  ['cancel_order', { id: 3 }, 'Cancelled. A refund is not possible any more.', false],
  ['send_email', { to: 'a' }, 'Sent "Page not found" to a', false],
  ['create_issue', { title: 'x' }, 'Created issue 5: login does not work', false],
  ['set_alert', { on: true }, 'Error reporting is now enabled', false],
])('%s(%j) with the answer %j was not carried out: %s', async (tool, input, output, failed) => {
  const { text, changedFiles } = await summaryOf(used(tool, input, output));
  expect(listIn(text, 'Failed tool calls')).toHaveLength(Number(failed));
  expect(listIn(text, 'Actions carried out')).toHaveLength(Number(!failed));
  expect(changedFiles).toEqual([]);
});

test('a command that works in another folder has not mended its failure', async () => {
  const make = (cwd, output) => used('bash', { command: 'make', cwd }, output);
  expect((await summaryOf([...make('x', 'Error: x'), ...make('y', 'ok')])).text).not.toContain(
    'then worked',
  );
});

test.each([
  [
    'openai-responses',
    [
      {
        type: 'mcp_call',
        id: 'a',
        name: 'create_issue',
        arguments: '{"n":1}',
        output: 'made',
        error: null,
      },
      { type: 'mcp_call', id: 'b', name: 'close_issue', arguments: '{"n":2}', error: 'locked' },
    ],
  ],
  [
    'anthropic',
    [
      assistant([
        { type: 'mcp_tool_use', id: 'a', name: 'create_issue', input: { n: 1 } },
        { type: 'mcp_tool_result', tool_use_id: 'a', content: [{ type: 'text', text: 'made' }] },
        { type: 'mcp_tool_use', id: 'b', name: 'close_issue', input: { n: 2 } },
        { type: 'mcp_tool_result', tool_use_id: 'b', is_error: true, content: 'locked' },
      ]),
    ],
  ],
])('calls that the provider ran itself are recorded in %s', async (format, messages) => {
  const { text } = await summaryOf([], { threads: [thread(messages, { format })] });
  expect(listIn(text, 'Actions carried out')).toEqual([
    expect.stringMatching(/^create_issue[^]*made/),
  ]);
  expect(listIn(text, 'Failed tool calls')).toEqual([
    expect.stringMatching(/^close_issue[^]*locked/),
  ]);
});

test("a command that timed out in OpenAI's shell tool has failed", async () => {
  const items = [
    { type: 'shell_call', call_id: 'a', action: { commands: ['npm ci'] } },
    {
      type: 'shell_call_output',
      call_id: 'a',
      output: [{ stdout: '', outcome: { type: 'timeout' } }],
    },
  ];
  const threads = [thread(items, { format: 'openai-responses' })];
  expect(await listOf('Failed tool calls', [], { threads })).toHaveLength(1);
});

test('a lint does not take the place of the last test run', async () => {
  const messages = [...run('npm test', 'Tests: 9 passed'), ...run('npm run lint', 'clean')];
  expect(await listOf('Last test or build', messages)).toHaveLength(2);
});
