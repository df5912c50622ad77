import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { appending, Given, newSummary } from '../../../../test/support/decisions.js';
import {
  assistant,
  calls,
  result,
  toolResult,
  toolUse,
  turns,
  user,
} from '../../../../test/support/messages.js';
import { claimJob, contextOf, reportSummary, requestCompaction, restore } from '../index.js';

const compacting = (fields) => (change) =>
  requestCompaction(change, { given: newSummary('summary'), ...fields });
const entriesIn = ({ head }) => contextOf(head).map(({ entry }) => entry.id);

/** The messages of one turn. Ids repeat, as they do in real runs. */
const TURNS = {
  'openai-chat': (ids) => [calls(...ids), ...ids.toReversed().map((id) => result(id))],
  anthropic: (ids) => [...ids.map(toolUse), ...ids.toReversed().map((id) => toolResult(id))],
};

test.each(Object.keys(TURNS))(
  'in %s, whenever and wherever it cuts, no result loses its call and nothing is there twice',
  (format) => {
    const turn = fc.oneof(
      fc.constantFrom([user('said')], [assistant('replied')]),
      fc.subarray(['a', 'b', 'c'], { minLength: 1 }).map(TURNS[format]),
    );
    const cuts = fc.infiniteStream(fc.option(fc.nat(60), { freq: 2 }));
    const holds = fc.property(fc.array(turn, { maxLength: 12 }), cuts, (all, keepTokens) => {
      const given = new Given();
      for (const message of [user('start'), ...all.flat()]) {
        given.when(appending([message], { format }));
        const before = given.head.path;
        const { value } = keepTokens.next();
        if (value !== null) given.when(compacting({ keepTokens: value }));

        const context = contextOf(given.head).map(({ message }) => message);
        const open = new Set();
        for (const { calls = [], results = [] } of context) {
          for (const id of results) expect(open.delete(id)).toBe(true);
          for (const { id } of calls) open.add(id);
        }
        expect(
          new Set([...given.head.path.openCalls.awaited.pairs()].map(({ key }) => key)),
        ).toEqual(open);
        expect(new Set(context).size).toBe(context.length);
        expect(context.at(-1).role === 'assistant').toBe(before.lastSpeaker === 'assistant');
        expect(given.head.path.tokens).toBe(context.reduce((sum, { tokens }) => sum + tokens, 0));
      }
    });
    fc.assert(holds, { seed: 1, numRuns: 150 });
  },
);

test('of two compactions at once, the one that reaches less far gives way', () => {
  const given = new Given();
  given.when(appending(turns(6)));
  for (const keepFrom of ['e3', 'e5']) given.when(compacting({ given: undefined, keepFrom }));
  for (const job of ['j2', 'j3']) given.when((change) => claimJob(change, job));
  const report = (job) => (change) => reportSummary(change, { job, attempt: 1 }, newSummary(job));
  expect(given.when(report('j3'))).toEqual(['BranchCompacted']);
  expect(given.when(report('j2'))).toEqual(['JobCompleted']);
  expect(entriesIn(given)).toEqual(['e7', 'e7', 'e5', 'e6']);
});

test('a rewind fails a compaction that is under way', () => {
  const given = new Given();
  given.when(appending(turns(6)));
  given.when(compacting({ given: undefined }));
  given.when((change) => restore(change, 'e5', {}));
  expect(given.session.jobs.get('j2').error.code).toBe('stale_write');
});

test.each([
  [1, ['e8', 'e8', 'e5', 'e9']],
  [3, ['e1', 'e2', 'e3', 'e8']],
])('replacing the last %d keeps a compaction only if it is of earlier messages', (count, ids) => {
  const given = new Given();
  given.when(appending(turns(6)));
  given.when(compacting({ keepFrom: 'e5' }));
  given.when(appending([assistant('again')], { replaceLast: count, ifVersion: 3 }));
  expect(entriesIn(given)).toEqual(ids);
});
