import { describe, expect, test } from '@jest/globals';
import { estimateText } from '#formats';
import { assistant, range, user } from '../../../../test/support/messages.js';
import { listIn, summaryOf, thread, used, writerOf } from '../../../../test/support/summaries.js';

const outcomeOf = async (messages) => listIn((await summaryOf(messages)).text, 'Outcome').join();

describe('a merge of many branches', () => {
  const CHAT = 'I went through the configuration and the logs of the nightly job with some care. ';
  const REPLIES = [
    (verdict) => [verdict],
    (verdict) => [`${verdict} ${CHAT.repeat(8)}`],
    (verdict) => [`${CHAT.repeat(8)}${verdict}`],
    (verdict) => [`${CHAT.repeat(4)}${verdict} ${CHAT.repeat(4)}Let me know if you need more.`],
    (verdict) => [verdict, 'Done.'],
    (verdict) => [
      `I ran ${verdict.length} rounds on 2 hosts. ${CHAT}${verdict} Logs are in the usual place.`,
    ],
  ];
  const VERDICTS = [
    (at) => `Verdict: a pool of ${at + 100} connections is a dead end.`,
    (at) => `The median fell to ${at + 100} ms, so this one should be shipped.`,
    (at) => `Der Cache bringt nichts, die Trefferquote bleibt bei ${at + 100} Promille.`,
    (at) => `Sharding by tenant did not help, since tenant ${at + 100} holds most of the rows.`,
  ];
  const verdictOf = (at) => VERDICTS[at % VERDICTS.length](at);
  const branches = (count) =>
    range(count).map((at) =>
      thread(
        [
          user(`Try approach ${at}.`),
          ...range(6).flatMap((run) =>
            used('bash', { command: `./try.sh ${at} ${run}` }, run ? 'ok' : `Error: ${at}`),
          ),
          ...REPLIES[at % REPLIES.length](verdictOf(at)).map(assistant),
        ],
        { branch: `explorer-${at}` },
      ),
    );

  test.each([
    [8, undefined],
    [64, undefined],
    [64, writerOf('All were tried.')],
  ])('keeps the verdict of each of %i', async (count, summarizer) => {
    const { text } = await summaryOf([], { threads: branches(count), summarizer });
    expect(listIn(text, 'Outcome')).toEqual(
      range(count).map((at) => expect.stringMatching(`^On explorer-${at}: .*${verdictOf(at)}`)),
    );
    expect(estimateText(text)).toBeLessThanOrEqual(3000);
  });

  test('says how many outcomes had no room', async () => {
    const { text } = await summaryOf([], { threads: branches(64), maxTokens: 400 });
    expect(listIn(text, 'Outcome').length + Number(/(\d+) outcomes/.exec(text)[1])).toBe(64);
  });

  test('gives a quiet branch its share beside a busy one', async () => {
    const failing = (name, count) =>
      thread(
        range(count).flatMap((at) => used('bash', { command: `make ${name}${at}` }, 'Error: x')),
        { branch: name },
      );
    const { text } = await summaryOf([], { threads: [failing('quiet', 5), failing('busy', 900)] });
    expect(listIn(text, 'Failed tool calls').filter((item) => item.includes('quiet'))).toHaveLength(
      5,
    );
  });

  test('compares their last tests, and lists a failure that they share once', async () => {
    const tested = (branch, output) =>
      thread(
        [
          ...used('bash', { command: 'make db' }, 'Error: locked'),
          ...used('bash', { command: 'pytest' }, output),
        ],
        { branch },
      );
    const threads = [
      tested('x', '== 3 failed, 7 passed in 1s =='),
      tested('y', '== 10 passed in 1s =='),
    ];
    const { text } = await summaryOf([], { threads });
    expect(listIn(text, 'Last test or build')).toEqual([
      expect.stringMatching(/^On x: `pytest`[^]*3 failed/),
      expect.stringMatching(/^On y: `pytest`[^]*10 passed/),
    ]);
    expect(text).toContain('- On x, y: `make db`');
  });
});

test('a report is the outcome though a word follows it', async () => {
  const report = `${'It is faster. '.repeat(60)}The index did it.`;
  expect(await outcomeOf([assistant(report), user('Thanks!'), assistant("You're welcome!")])).toBe(
    `On b: ${report} [e1]`,
  );
});

test('a branch that concluded nothing says so, with its last result', async () => {
  expect(
    await outcomeOf([
      assistant('Now let me measure it.'),
      ...used('bash', { command: './bench' }, '12 ms'),
    ]),
  ).toBe('On b: No conclusion was written. The last call was `./bench` → 12 ms [e3]');
});

test('a result that was reported before is still the outcome', async () => {
  const said = ['All tests pass.', 'All tests pass.', 'The build is broken.', 'All tests pass.'];
  expect(await outcomeOf(said.flatMap((text) => [user('Check it.'), assistant(text)]))).toBe(
    'On b: All tests pass. [e8]',
  );
});

test('an outcome says so if the last call failed after it', async () => {
  const messages = [
    assistant('The cache works.'),
    user('Load it.'),
    ...used('bash', { command: './load.sh' }, 'Error: corrupt'),
  ];
  expect(await outcomeOf(messages)).toBe(
    'On b: The cache works. [e1]\n    After that, the last call failed [e4]: `./load.sh`',
  );
});

test('answers to a timer are no outcome', async () => {
  const polls = range(9).flatMap(() => [user('Anything new?'), assistant('NOTHING_NEW')]);
  const { text } = await summaryOf([user('Fix it.'), assistant('The lock was stale.'), ...polls]);
  expect(text).toContain('The lock was stale.');
  expect(text).not.toContain('NOTHING_NEW');
});

test('findings are quoted without announcements and bookkeeping', async () => {
  const { text } = await summaryOf([
    assistant("Perfect! Now let me look at the pool. I'll mark this task as completed."),
    ...used('TodoWrite', { todos: [] }, 'Todos have been modified successfully'),
    assistant('The pool leaks because close() is never called. Let me fix that:'),
    assistant('We went with a finally block. Now update the tests.'),
    assistant('It is fixed.'),
  ]);
  expect(listIn(text, 'Conclusions')).toEqual([
    'The pool leaks because close() is never called. [e4]',
  ]);
  expect(listIn(text, 'Decisions')).toEqual(['We went with a finally block. [e5]']);
  expect(text).not.toMatch(/todo|let me/i);
});

test('a question that was answered is not open', async () => {
  const open = async (messages) =>
    listIn((await summaryOf(messages, { purpose: 'notes' })).text, 'Open questions');
  expect(await open([assistant('Should it be compressed?')])).toHaveLength(1);
  expect(await open([assistant('Should it be compressed?'), user('No.')])).toEqual([]);
});

test('the open steps of a plan are next, unless the agent has reported back', async () => {
  const plan = [
    { step: 'Measure', status: 'completed' },
    { step: 'Stream', status: 'pending' },
  ];
  const planned = used('update_plan', { plan });
  expect(listIn((await summaryOf(planned)).text, 'Next step')).toEqual(['Stream [e2]']);
  expect((await summaryOf([...planned, assistant('Done.')])).text).not.toContain('Stream');
});
