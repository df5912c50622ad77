import { beforeEach, describe, expect, test } from '@jest/globals';
import { appending, Given, newSummary } from '../../../../test/support/decisions.js';
import { assistant, calls, result, turns, user } from '../../../../test/support/messages.js';
import {
  beforeFork,
  fork,
  requestCompaction,
  requestMerge,
  resolveRef,
  restore,
  threadsOfMerge,
} from '../index.js';
import { planMerge } from './coverage.js';

let given;
beforeEach(() => (given = new Given()));

const append = (branch, ...messages) => given.when(appending(messages, { branch }));
const branch = (name, from) => given.when((change) => fork(change, { name, from }));
const merge = (sources, fields) =>
  given.when((change) => requestMerge(change, { sources, strategy: 'summarize', ...fields }));
const idsOf = (messages) => messages.map(({ entry }) => entry.id).join(' ');

function resultOf(steps) {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

describe('the threads of a merge', () => {
  function threads(...sources) {
    merge(sources);
    const job = given.session.jobs.get(given.session.branches.get('main').unfinishedJobs.at(-1));
    const { take } = planMerge(given, job);
    return resultOf(threadsOfMerge(given.session, job.sources, take)).map(
      ({ name, entries, messagesIn }) => `${name}: ${idsOf(messagesIn(entries))}`,
    );
  }

  beforeEach(() => {
    append('main', user('task'));
    branch('a');
    append('a', assistant('e2'), user('e3'));
    branch('b', 'a');
    append('a', assistant('e4'));
    append('b', assistant('e5'));
  });

  test('a source has what it inherited from a branch that is not a source', () => {
    expect(threads('b')).toEqual(['b: e2 e3 e5']);
  });

  test('come in the order of the sources, and an entry stays with the source that wrote it', () => {
    expect(threads('b', 'a')).toEqual(['b: e5', 'a: e2 e3 e4']);
  });

  test('a source has what was copied into it, and still ends with its own last message', () => {
    merge(['a'], { branch: 'b', strategy: 'verbatim' });
    append('b', user('e7'));
    expect(threads('b')).toEqual(['b: e2 e3 e5 e4 e7']);
  });

  test('two sources on one branch are named after their refs', () => {
    given.when((change) => restore(change, 'e3', { branch: 'a' }));
    append('a', assistant('e6'));
    expect(threads('e4', 'a')).toEqual(['e4: e2 e3 e4', 'a: e6']);
  });
});

describe('what came before the fork', () => {
  const before = (...refs) =>
    idsOf(
      resultOf(
        beforeFork(
          given.head,
          refs.map((ref) => resolveRef(given.session, ref).entry),
        ),
      ),
    );

  test('is the prompts and the last reply, without tool calls or later messages', () => {
    append('main', ...turns(3), calls('a'), result('a'), assistant('Which?'));
    branch('side');
    append('main', user('later'));
    append('side', user('The first.'));
    expect(before('side')).toBe('e1 e3 e6');
  });

  test('is the first and the latest prompts of a long history, for each fork', () => {
    append('main', ...turns(200));
    branch('early', 'e100');
    branch('late');
    expect(before('late')).toBe('e1 e3 e5 e185 e187 e189 e191 e193 e195 e197 e199 e200');
    expect(before('late', 'early')).toContain('e5 e85 e87 e89 e91 e93 e95 e97 e99 e100 e185');
  });

  test('is found at both ends of a history that is too long to walk', () => {
    for (let round = 0; round < 3; round++) append('main', ...turns(8000));
    branch('side');
    expect(before('side')).toBe(
      'e1 e3 e5 e23985 e23987 e23989 e23991 e23993 e23995 e23997 e23999 e24000',
    );
  });

  test("starts with a compaction's summary, in place of what that replaced", () => {
    append('main', ...turns(4));
    const request = { keepFrom: 'e3', given: newSummary('So far.') };
    given.when((change) => requestCompaction(change, request));
    branch('side');
    expect(before('side')).toBe('e5 e3 e4');
  });

  test("includes the source's prompts that an earlier merge has brought", () => {
    append('main', ...turns(2));
    branch('side');
    append('side', ...turns(2));
    merge(['side'], { summary: { ...newSummary('Found.'), summarizer: 'caller' } });
    append('side', ...turns(2));
    expect(before('side')).toBe('e1 e3 e4');
  });
});
