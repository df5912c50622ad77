import { expect, test } from '@jest/globals';
import { call, result, toolResult, toolUse, user } from '../../../../test/support/messages.js';
import { ran, stepsOf, used } from '../../../../test/support/steps.js';

const outcomes = (messages, options) =>
  stepsOf(messages, options).map(({ text, entry, output, failed }) => [
    text,
    entry,
    output,
    failed,
  ]);

test("a format's own flag makes a failure, and calls in consecutive replies find their results", () => {
  const messages = [
    toolUse('a'),
    toolUse('b'),
    toolResult('a', { content: 'The user said no.', is_error: true }),
    toolResult('b'),
  ];
  expect(outcomes(messages, { format: 'anthropic' })).toEqual([
    ['`run a`', 'e3', 'The user said no.', true],
    ['`run b`', 'e4', 'ok', false],
  ]);
});

test('a result belongs to the nearest call with its id', () => {
  expect(
    outcomes([call('1', 'first', {}), call('1', 'second', {}), result('1', 'Error: x')]),
  ).toEqual([
    ['first()', 'e1', undefined, false],
    ['second()', 'e3', 'Error: x', true],
  ]);
});

test('the calls of an aborted reply are no steps', () => {
  const line = (message) => ({ type: 'message', message });
  const content = [{ type: 'toolCall', id: 'a', name: 'write', arguments: { path: 'a.ts' } }];
  const messages = [
    line({ role: 'assistant', content, stopReason: 'aborted' }),
    line({ role: 'toolResult', toolCallId: 'a', content: 'No result', isError: true }),
  ];
  expect(stepsOf(messages, { format: 'pi' })).toEqual([]);
});

const chunk = (state, text = '') =>
  `Chunk ID: 1f\nWall time: 1.0 seconds\nProcess ${state}\nOriginal token count: 3\nOutput:\n${text}`;

test('a process fails as the command that started it, with all its output and no header', () => {
  const poll = (output) => used('write_stdin', { session_id: 7, chars: '' }, output);
  const started = used('exec_command', { cmd: 'make' }, chunk('running with session ID 7'));
  expect(stepsOf(started)).toMatchObject([{ isRunning: true, failed: false }]);
  expect(
    outcomes([
      ...started,
      ...poll(chunk('running with session ID 7', 'no rule\n')),
      ...poll(chunk('exited with code 2', 'stop')),
    ]),
  ).toEqual([['`make`', 'e6', 'Exit code 2\nno rule\nstop', true]]);
});

test('input that a process refuses is a failure of its own', () => {
  const steps = stepsOf([
    ...used('exec_command', { cmd: 'top' }, chunk('running with session ID 7')),
    ...used('write_stdin', { session_id: 7, chars: 'q' }, 'write_stdin failed: it is closed'),
  ]);
  expect(steps).toMatchObject([{ failed: false }, { tool: 'write_stdin', failed: true }]);
});

const notice = (status, rest) =>
  user(
    `<task-notification>\n<task-id>b1</task-id>\n<status>${status}</status>\n${rest}\n</task-notification>`,
  );

test.each([
  [
    used(
      'TaskOutput',
      { task_id: 'b1' },
      '<status>failed</status>\n<exit_code>3</exit_code>\n<output>\nno disk\n</output>',
    ),
    'no disk',
  ],
  [
    [notice('failed', '<summary>It failed with exit code 3</summary>')],
    'It failed with exit code 3',
  ],
])("Claude Code's background command fails as itself", (ending, text) => {
  expect(
    stepsOf([...ran('make', 'Command running in background with ID: b1'), ...ending]),
  ).toMatchObject([
    { text: '`make`', output: `Exit code 3\n${text}`, failed: true, isRunning: false },
  ]);
});

test.each([
  ['The cache is stale.\nagentId: b1 (for resuming)\n<usage>tokens: 5</usage>', []],
  [
    'Async agent launched successfully.\nagentId: b1 (internal)',
    [notice('completed', '<result>The cache is stale.</result>')],
  ],
  [
    'Async agent launched successfully.\nagentId: b1 (internal)',
    used(
      'TaskOutput',
      { task_id: 'b1' },
      '<status>completed</status>\n<output>The cache is stale.</output>',
    ),
  ],
])("a sub-agent's output is its report", (output, later) => {
  expect(stepsOf([...used('Task', { prompt: 'Why?' }, output), ...later])).toMatchObject([
    { kind: 'delegate', output: 'The cache is stale.', isRunning: false },
  ]);
});

test.each([
  ['get_user_details', {}, 'read'],
  ['mcp__shop__orders_list', {}, 'read'],
  ['orderStatus', {}, 'read'],
  ['think', {}, 'read'],
  ['execute_sql', { sql: 'SELECT 1' }, 'read'],
  ['str_replace_editor', { command: 'view', path: 'a' }, 'read'],
  ['query', { sql: 'update t set a = 1' }, 'action'],
  ['fetch', { url: 'a', method: 'POST' }, 'action'],
  ['update_search_index', {}, 'action'],
  ['find_and_cancel', {}, 'action'],
  ['check_in_passenger', {}, 'action'],
  ['create_review_comment', { path: 'a.ts' }, 'action'],
  ['frobnicate', {}, 'action'],
  ['run_tests', {}, 'check'],
  ['ToolSearch', {}, 'plan'],
  ['request_user_input', {}, 'question'],
])('%s(%j) is of the kind %s', (tool, input, kind) => {
  expect(stepsOf(used(tool, input))[0].kind).toBe(kind);
});

test('an id keeps all of its digits, and a long text does not crowd it out', () => {
  const messages = used('send', {});
  messages[0].tool_calls[0].function.arguments = `{"body":"${'a b '.repeat(900)}","id":12345678901234567891,"note":"${'c'.repeat(900)}"}`;
  const [{ text }] = stepsOf(messages);
  expect(text).toMatch(/^send\(body: "a b .*", id: 12345678901234567891, note: c+…c+\)$/);
  expect(text.length).toBeLessThan(1250);
});

test('a question is shown without its choices', () => {
  const questions = [{ question: 'Which store?', options: [{ label: 'Redis' }] }];
  expect(stepsOf(used('AskUserQuestion', { questions }))[0].text).toBe(
    'AskUserQuestion(Which store?)',
  );
});

test('a plan has the steps that are left, whether it is written whole or item by item', () => {
  const steps = stepsOf([
    ...used('TodoWrite', {
      todos: [
        { content: 'a', status: 'completed' },
        { content: 'b', status: 'pending' },
      ],
    }),
    ...used('TaskCreate', { subject: 'c' }, 'Task #4 created'),
    ...used('TaskCreate', { subject: 'd' }, 'Task #5 created'),
    ...used('TaskUpdate', { taskId: '4', status: 'completed' }),
  ]);
  expect(steps.map(({ planLeft }) => planLeft)).toEqual([['b'], ['c'], ['c', 'd'], ['d']]);
});

const script = (input, state, ...printed) => [
  { type: 'custom_tool_call', call_id: 'c', name: 'exec', input },
  {
    type: 'custom_tool_call_output',
    call_id: 'c',
    output: [`Script ${state}\nWall time 0.1 seconds\nOutput:\n`, ...printed].map((text) => ({
      type: 'input_text',
      text,
    })),
  },
];
const inScripts = (...items) =>
  outcomes(items.flat(), { format: 'openai-responses' }).map(([text, , ...rest]) => [
    text,
    ...rest,
  ]);
const whole = (code, output) => JSON.stringify({ chunk_id: 'f', exit_code: code, output });

test('each command of a script is a step, with what was printed for it', () => {
  const source = `// tools.exec_command({cmd: "no"})\nconst cmd = 'echo ' + "\\"a\\"";\ntext(await tools.exec_command({ cmd }));\ntext(await tools.exec_command({ "cmd": \`make\`, tty: false, }));`;
  expect(inScripts(script(source, 'completed', whole(0, 'a'), whole(2, 'no rule')))).toEqual([
    ['`echo "a"`', 'a', false],
    ['`make`', 'Exit code 2\nno rule', true],
  ]);
  expect(inScripts(script(source, 'completed', 'Error: both'))).toEqual([
    ['`echo "a" ⏎ make`', 'Error: both', true],
  ]);
});

test('the call that ends a script has failed, and those after it were never made', () => {
  const source =
    'await tools.exec_command({cmd:"ls"}); await tools.apply_patch("*** Delete File: a"); await tools.exec_command({cmd:"make"})';
  expect(inScripts(script(source, 'failed', 'Script error:\napply_patch found no a'))).toEqual([
    ['`ls`', '', false],
    ['apply_patch(a)', 'apply_patch found no a', true],
  ]);
});

test('a script that is waited for ends as itself, and one that computes its commands stands for them', () => {
  const [, ending] = script('', 'completed', whole(1, 'late'));
  const wait = { type: 'function_call', call_id: 'c', name: 'wait', arguments: '{"cell_id":"5"}' };
  const source = 'text(await tools.exec_command({cmd: `make ${target}`}))';
  expect(inScripts(script(source, 'running with cell ID 5'), wait, ending)).toEqual([
    [`exec(${source})`, 'Exit code 1\nlate', true],
  ]);
});
