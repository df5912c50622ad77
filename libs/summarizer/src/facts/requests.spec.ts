import { expect, test } from '@jest/globals';
import { assistant, range, user } from '../../../../test/support/messages.js';
import { listIn, summaryOf, thread } from '../../../../test/support/summaries.js';

const requestsIn = async (messages, options) =>
  listIn((await summaryOf(messages, options)).text, 'Requests');

const OPTIONS =
  'There are two ways.\n\nA. Keep the old column\nB. Drop it now\n\nWhich do you prefer?';

test.each([
  [OPTIONS, 'A. is fine', 'Which do you prefer? A. Keep the old column'],
  [OPTIONS, 'the second one', 'Which do you prefer? B. Drop it now'],
  ['1. Retry\n2. Give up\nPick one.', '2', '2. Give up'],
  ['1. Use tabs?\n2. Publish?', '1 yes, 2 no', '1. Use tabs? 2. Publish?'],
  ['That drops 40 rows. Shall I go ahead?', 'yes', 'That drops 40 rows. Shall I go ahead?'],
])('after %j, the answer %j keeps its question', async (question, answer, kept) => {
  expect(await requestsIn([assistant(question), user(answer)])).toEqual([
    `${answer} [e2]\n    In answer to: ${kept}`,
  ]);
});

test.each(['Why did it fail? The port was taken. I fixed it.', 'Done. Anything else?'])(
  'a new request does not answer %j',
  async (reply) =>
    expect(await requestsIn([assistant(reply), user('Add docs')])).toEqual(['Add docs [e2]']),
);

test('the question may be from before the fork', async () => {
  const beforeFork = thread([assistant(OPTIONS)]).messages;
  expect(await requestsIn([user('B')], { beforeFork })).toEqual([
    expect.stringContaining('Drop it now'),
  ]);
});

test('a standing rule survives in the middle of a long prompt, and of many prompts', async () => {
  const story = 'The report shows totals for each region. '.repeat(100);
  const later = range(300).map((at) =>
    user(`${'abcdefghij'[at % 10].repeat(1 + at / 10)} needs a label`),
  );
  let { text } = await summaryOf(
    [user('Start.'), user(`${story}Do not email customers. ${story}`), ...later],
    { maxTokens: 600 },
  );
  ({ text } = await summaryOf([text, ...later], { maxTokens: 600 }));
  expect(text).toContain('Do not email customers.');
  expect(text).toMatch(/Left out.*\d+ requests/);
});

test.each([
  ['the same words', () => 'Check the queue.'],
  [
    'a time',
    (at) => `[cron] Check the queue. It is Monday 2026-03-02 ${at % 24}:${10 + (at % 50)}.`,
  ],
  ['a count', (at) => `Run ${at} of the watchdog found ${at * 7} jobs.`],
])('a prompt that a program repeats with %s is listed once', async (_how, made) => {
  const own = ['Build the report.', 'Use the sales sheet.', 'Add a chart.'];
  const prompts = own.flatMap((text, part) => [
    text,
    ...range(100).map((at) => made(100 * part + at)),
  ]);
  expect(await requestsIn(prompts.map(user))).toEqual([
    ...own.map((text) => expect.stringContaining(text)),
    expect.stringMatching(/, 300 times/),
  ]);
});

test("notices with a common opening do not push out the user's own prompts", async () => {
  const notices = range(300).map((at) =>
    user(`Automatic notice from the mail watcher: a letter from ${'xyz'.repeat(1 + at)}`),
  );
  const requests = await requestsIn([user('Start.'), user('Use the sales sheet.'), ...notices], {
    maxTokens: 500,
  });
  expect(requests).toContain('Use the sales sheet. [e2]');
});

test('requests that differ in a number are all kept', async () => {
  expect(await requestsIn(range(12).map((at) => user(`Cancel order ${at}.`)))).toHaveLength(12);
});

test('similar requests are all kept, or else all their numbers are', async () => {
  expect(
    await requestsIn(
      ['Monday', 'Tuesday', 'Friday'].map((day) => user(`Book it for ${day} at 9:00.`)),
    ),
  ).toHaveLength(3);
  const cancel = (ids) => ids.map((id) => user(`Cancel order ${id}.`));
  const { text } = await summaryOf(cancel(range(25)));
  const waiting = range(30).map(() => assistant('Waiting.'));
  expect(await requestsIn([text, ...waiting, ...cancel([77])])).toEqual([
    `Cancel order 77. [e32], 26 times, with other numbers or times\n    The numbers were: ${range(25).join(', ')}, 77`,
  ]);
});

test('among several branches, an answer gets no question from before the forks', async () => {
  const threads = ['x', 'y'].map((branch) => thread([user(`Yes ${branch}`)], { branch }));
  const beforeFork = thread([assistant('Shall I drop the database?')]).messages;
  expect((await summaryOf([], { threads, beforeFork })).text).not.toContain('database');
});

test.each([
  '<environment_context>\n<cwd>/a</cwd>\n</environment_context>\nFix it.',
  '<ide_opened_file>a.ts</ide_opened_file> <system-reminder>x</system-reminder>Fix it.',
])('a request is without what a tool put before it: %j', async (prompt) => {
  const notice = user('<task-notification>done</task-notification>\nRead its output.');
  const { text } = await summaryOf([user(prompt), notice]);
  expect(listIn(text, 'Requests')).toEqual(['Fix it. [e1]']);
});

test('the prompts that a compaction of Codex kept are requests, and each is quoted once', async () => {
  const item = (text) => ({
    type: 'message',
    role: 'user',
    content: [{ type: 'input_text', text }],
  });
  const history = [
    'Build it.',
    '<environment_context>/w</environment_context>',
    'Test it.',
    'It is built.',
  ];
  const lines = [
    { type: 'response_item', payload: item('Test it.') },
    {
      type: 'compacted',
      payload: { message: 'It is built.', replacement_history: history.map(item) },
    },
  ];
  const [prompt, compaction] = thread(lines, { format: 'codex' }).messages;
  const threads = [{ branch: 'b', messages: [prompt, { ...compaction, isSummary: true }] }];
  expect((await summaryOf([], { threads })).ledger.text).toBe(
    'Requests, as recorded:\n- Test it. [e1]\n- Build it. [e2]\nConclusions:\n- It is built.',
  );
});

test('a prompt of Copilot CLI is quoted as it was typed', async () => {
  const data = {
    content: 'Fix it.',
    transformedContent: '<current_datetime>now</current_datetime> Fix it.',
    attachments: [{ type: 'file', path: 'a.ts' }],
  };
  const threads = [thread([{ type: 'user.message', data }], { format: 'copilot-cli' })];
  expect(await requestsIn([], { threads })).toEqual(['Fix it. [e1]']);
});
