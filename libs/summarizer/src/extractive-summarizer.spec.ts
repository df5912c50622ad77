import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { estimateText } from '#formats';
import { assistant, calls, result, user } from '../../../test/support/messages.js';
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
