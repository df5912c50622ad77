import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { estimateText } from '#formats';
import { assistant, call, calls, range, result, user } from '../../../test/support/messages.js';
import { summaryOf, thread } from '../../../test/support/summaries.js';
import { notesOf } from './notes.js';

const WORK = [
  user('Make the export fast.'),
  calls('a'),
  result('a', 'Error: no index'),
  assistant('I decided to stream it. Next, measure it.\nShould it be compressed?'),
];

test('quotes go under the headings that they fit, each with its entry', async () => {
  const { prose } = await summaryOf(WORK);
  expect(prose).toContain('Goal:\n- Make the export fast. [e1]');
  expect(prose).toContain('Decisions:\n- I decided to stream it. [e4]');
  expect(prose).toContain('Open questions:\n- Should it be compressed? [e4]');
  expect(prose).toContain('Next step:\n- Next, measure it. [e4]');
});

test.each([[[user('No.')]], [[user('No.'), calls('b'), result('b')]]])(
  'a question that was answered is not open',
  async (after) => {
    expect((await summaryOf([...WORK, ...after])).prose).not.toContain('Open questions');
  },
);

test('several branches are compared', async () => {
  const threads = [thread(WORK, { branch: 'x' }), thread([user('Wait.')], { branch: 'y' })];
  expect((await summaryOf([], { threads })).prose).toContain(
    'Comparison:\n- x: 1 of 1 tool call failed, and the last failed [e3].\n- y: no tool calls.',
  );
});

test('a summary of summaries has each heading once, and still the first goal', async () => {
  let { text } = await summaryOf(WORK);
  for (const step of ['b', 'c', 'd']) ({ text } = await summaryOf([text, assistant(step)]));
  expect(text.match(/^(I worked on|Goal:|Conclusions:)/gm)).toHaveLength(3);
  expect(text).toContain('Make the export fast.');
});

test('as notes, it gives the task, the next action and what failed', async () => {
  expect(notesOf(await summaryOf(WORK, { purpose: 'notes' }))).toMatchObject({
    task: 'Make the export fast.',
    progress: [expect.stringContaining('stream it')],
    nextAction: 'Next, measure it.',
    context: expect.stringContaining('Error: no index'),
  });
});

test('any transcript gives well-formed text within any budget, also when summarised again', async () => {
  const text = fc
    .tuple(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('', '\n', ' a/b.ts ', '\ud83c'),
      fc.nat(300),
    )
    .map(([start, piece, times]) => (start + piece).repeat(times));
  const step = fc.oneof(
    text.map((said) => [user(said)]),
    text.map((said) => [assistant(said)]),
    fc.tuple(text, text).map(([id, said]) => [calls(id), result(id, `Error: ${said}`)]),
  );
  const fits = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 30 }),
    fc.integer({ min: 32, max: 3000 }),
    async (steps, maxTokens) => {
      const first = await summaryOf(steps.flat(), { maxTokens });
      const second = await summaryOf([first.text, ...steps.flat()], { maxTokens });
      for (const { text } of [first, second]) {
        expect(estimateText(text)).toBeLessThanOrEqual(maxTokens);
        expect(text.isWellFormed()).toBe(true);
      }
    },
  );
  await fc.assert(fits, { seed: 1, numRuns: 100 });
});

test.each([
  '<environment_context>\n<cwd>/a</cwd>\n</environment_context>\nFix it.',
  '<ide_opened_file>a.ts</ide_opened_file> <system-reminder>x</system-reminder>Fix it.',
])('the task is without what a tool put before it: %j', async (prompt) => {
  const notice = user('<task-notification>done</task-notification>\nRead its output.');
  const { prose } = await summaryOf([user(prompt), notice], { purpose: 'notes' });
  expect(prose).toBe('Goal:\n- Fix it. [e1]');
});

test('among many prompts, those that only agree are left out', async () => {
  const prompts = range(6).flatMap((at) => [user(`Now do step number ${at}.`), user('ok')]);
  expect((await summaryOf(prompts)).prose.match(/^- .*/gm)).toHaveLength(6);
});

test('the open steps of a plan are next, unless the agent has reported back', async () => {
  const plan = [
    { step: 'Measure', status: 'completed' },
    { step: 'Stream', status: 'pending' },
  ];
  const planned = [call('a', 'update_plan', { plan }), result('a')];
  expect((await summaryOf(planned)).prose).toMatch(/\.\nNext step:\n- Stream \[e2\]$/);
  expect((await summaryOf([...planned, assistant('Done.')])).prose).not.toContain('Stream');
});

test('what was done is quoted in place of what was read', async () => {
  const { prose } = await summaryOf([
    ...[call('a', 'bash', { command: 'make', timeout: 5 }), result('a', 'built')],
    ...[call('b', 'read', { path: 'a.ts' }), result('b')],
    ...[call('c', 'bash', { command: "sed -n '1,9p' a.ts" }), result('c')],
  ]);
  expect(prose).toMatch(/Conclusions:\n- I ran bash\({"command":"make"}\) → built \[e2\]$/);
});

test('a long report is not cut short because a word follows it', async () => {
  const report = `${'It is faster. '.repeat(60)}The index did it.`;
  expect((await summaryOf([assistant(report), assistant('Bye.')])).prose).toContain(report);
});

test("a tool's own summary gives its goal and its errors, without its code", async () => {
  const own = [
    'This session is being continued from a previous conversation.',
    'Analysis: let me think.',
    '1. Primary Request and Intent:\n   Make the export fast.\n   Keep its format.',
    '2. Files and Code Sections:\n   - a.ts',
    '3. **Errors and fixes:**\n```\n# Goal\nrun();\n```\n   - There was no index.',
    'Please continue the conversation from here.',
  ];
  expect((await summaryOf([own.join('\n')], { purpose: 'notes' })).prose).toBe(
    'Goal:\n- Make the export fast. Keep its format.\nTried and failed:\n- There was no index.',
  );
});

test('the prompts that a compaction of Codex kept are goals, and each is quoted once', async () => {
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
  expect((await summaryOf([], { threads })).prose).toBe(
    'I worked on branch b (2 messages).\nGoal:\n- Test it. [e1]\n- Build it. [e2]\nConclusions:\n- It is built.',
  );
});

test('a prompt of Copilot CLI is quoted as it was typed', async () => {
  const data = {
    content: 'Fix it.',
    transformedContent: '<current_datetime>now</current_datetime> Fix it.',
    attachments: [{ type: 'file', path: 'a.ts' }],
  };
  const threads = [thread([{ type: 'user.message', data }], { format: 'copilot-cli' })];
  expect((await summaryOf([], { threads })).prose).toContain('Goal:\n- Fix it. [e1]');
});
