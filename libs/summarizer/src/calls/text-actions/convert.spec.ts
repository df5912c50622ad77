import { expect, test } from '@jest/globals';
import { wordsIn } from '#formats';
import { assistant, user } from '../../../../../test/support/messages.js';
import { changesIn, stepsOf } from '../../../../../test/support/steps.js';
import { thread } from '../../../../../test/support/summaries.js';
import { convertTextActions } from './convert.js';

const fenced = (command, language = 'bash') => `\`\`\`${language}\n${command}\n\`\`\``;
const returned = (code, output) =>
  user(`<returncode>${code}</returncode>\n<output>\n${output}\n</output>`);
const converted = (messages) => convertTextActions(thread(messages).messages);

test.each([
  [
    fenced('make'),
    '<returncode>2</returncode>\n<output>\nno rule\n</output>',
    '`make`',
    'Exit code 2\nno rule',
  ],
  [
    fenced('make', 'sh'),
    'exitcode: 1 (execution failed)\nCode output: \nno rule',
    '`make`',
    'Exit code 1\nno rule',
  ],
  [
    fenced('1/0', 'python'),
    'Exit code: 1\nOutput:\nboom',
    'python(code: 1/0)',
    'Exit code 1\nboom',
  ],
  [fenced('make'), '{"returncode": 2, "output": "no rule"}', '`make`', 'Exit code 2\nno rule'],
  [
    fenced('make', ''),
    'Error: no rule\n(Open file: n/a)\n(Current directory: /w)\nbash-$',
    '`make`',
    'Error: no rule',
  ],
  [
    fenced('top'),
    'The last command <command>top</command> timed out.\n<output>\n1%\n</output>\nTry again.',
    '`top`',
    'The command timed out.\n1%',
  ],
  [
    '<execute_bash>\nmake\n</execute_bash>',
    'OBSERVATION:\nno rule\n[Command finished with exit code 2]',
    '`make`',
    'Exit code 2\nno rule',
  ],
  [
    '<execute_bash>make</execute_bash>',
    'bash: make: command not found',
    '`make`',
    'bash: make: command not found',
  ],
  [
    '<function=execute_bash>\n<parameter=command>make</parameter>\n</function>',
    'EXECUTION RESULT of [execute_bash]:\nError: x',
    '`make`',
    'Error: x',
  ],
  [
    '<tool_call>{"name":"pay","arguments":{"id":7}}</tool_call>',
    '<tool_response>{"ok":false}</tool_response>',
    'pay(id: 7)',
    '{"ok":false}',
  ],
  ['Action: pay\nAction Input: {"id": 7}', 'Observation: Error: x', 'pay(id: 7)', 'Error: x'],
  ['Action 2: Search[Oslo]', 'Observation 2: Error: x', 'Search(Oslo)', 'Error: x'],
  [
    `Action:\n${fenced('{"action":"pay","action_input":{"id":7}}', 'json')}`,
    'Observation: Error: x',
    'pay(id: 7)',
    'Error: x',
  ],
])('%j, answered by %j, is a failed call', (action, answer, text, output) => {
  const messages = [user('Go.'), assistant(`I will try.\n${action}`), user(answer)];
  expect(stepsOf(messages)).toMatchObject([{ entry: 'e3', text, output, failed: true }]);
  const once = converted(messages);
  expect(once.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool']);
  expect(wordsIn(once[1].parts).join()).toMatch(/^I will try\.(\nAction:)?$/);
  expect(convertTextActions(once)).toEqual(once);
});

test.each([
  'Thanks, now do the same for the tests.',
  'I got exit code 1, why?',
  'Exit code 1 is what I get.',
  'Wrong format, use YAML.',
])('a person who answers a block of code with %j has written a prompt', (answer) => {
  const { messages } = thread([assistant(fenced('make')), user(answer), assistant(fenced('ls'))]);
  expect(convertTextActions(messages)).toEqual(messages);
});

test('in a run, complaints are no prompts, a bare diff is a result, and the last action has none', () => {
  const messages = [
    assistant(`It has:\n${fenced('x = 1', 'python')}\n${fenced('./fix')}`),
    returned(0, 'Error: only a warning'),
    assistant(`${fenced('ls')}\n${fenced('pwd')}`),
    user('Please give exactly one action. Found 2.'),
    assistant(fenced('git diff')),
    user('diff --git a/a.py b/a.py\n+x = 2'),
    assistant(fenced('rm -r build')),
    user('Stop, leave that folder alone.'),
    assistant(fenced('make')),
  ];
  const steps = stepsOf(messages);
  expect(steps.map(({ text, failed, output }) => [text, failed, output !== undefined])).toEqual([
    ['`./fix`', false, true],
    ['`git diff`', false, true],
    ['`make`', false, false],
  ]);
  expect(changesIn(steps)).toEqual({ 'a.py': 'changed' });
  const prompts = converted(messages).filter(
    ({ role, isInjected }) => role === 'user' && !isInjected,
  );
  expect(prompts.map(({ entry }) => entry)).toEqual(['e8']);
});

test("SWE-agent's editor changes the file that is open, unless it rejects the edit", () => {
  const edit = (path, output) => [
    assistant(fenced('edit 1:1\nx = 2\nend_of_edit', '')),
    user(`${output}\n(Open file: ${path})\nbash-$`),
  ];
  const steps = stepsOf([
    ...edit('/w/a.py', 'File updated.'),
    ...edit('/w/b.py', 'Your proposed edit has introduced new syntax error(s).'),
  ]);
  expect(steps).toMatchObject([
    { files: [{ path: '/w/a.py', written: 'x = 2' }] },
    { failed: true },
  ]);
  expect(changesIn(steps)).toEqual({ '/w/a.py': 'changed' });
});
