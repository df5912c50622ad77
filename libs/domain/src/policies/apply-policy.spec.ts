import { beforeEach, describe, expect, test } from '@jest/globals';
import { bodyOf } from '#session-store';
import { appending, Given, newSummary } from '../../../../test/support/decisions.js';
import { range, turns } from '../../../../test/support/messages.js';
import {
  applyIdleRule,
  branchNamed,
  changeState,
  claimJob,
  closeSession,
  fork,
  putSession,
  reportFailure,
  reportSummary,
  requestCompaction,
  restore,
} from '../index.js';
import { withAutosaveAndCompaction } from './apply-policy.js';

const HOUR = 3_600_000;

let given;
beforeEach(() => {
  given = new Given();
  const state = { mode: 'patch', body: bodyOf('{}'), tokens: { window: 1000 } };
  given.when((change) => changeState(change, {}, state));
});

const setPolicy = (policy) => given.when((change) => putSession(change, { policy }));
/** One message of just so many tokens. */
const grow = (tokens, fields) =>
  given.when(withAutosaveAndCompaction(appending(turns(1, { tokens: tokens - 5 }), fields)));
const version = () => branchNamed(given.session).move.stamp.revision;
const editLast = (tokens) => grow(tokens, { replaceLast: 1, ifVersion: version() });
const jobs = () => [...given.session.jobs.values()];

/** Plays the worker for any job that is pending. A model that fails has no `text`. */
function work(text) {
  for (const { id: job } of jobs().filter(({ status }) => status === 'pending')) {
    given.when((change) => claimJob(change, job));
    given.when(
      withAutosaveAndCompaction((change) =>
        text === undefined
          ? reportFailure(change, { job, attempt: 1 }, bodyOf('""'))
          : reportSummary(change, { job, attempt: 1 }, newSummary(text)),
      ),
    );
  }
}

describe('autosave', () => {
  const saved = () => given.session.checkpoints.get('autosave/main')?.entry;

  test('happens each time that the threshold is crossed, and not while the context stays above it', () => {
    grow(699);
    expect(saved()).toBeUndefined();
    given.when((change) => restore(change, 'e1', {}));
    grow(700);
    grow(100);
    expect(saved()).toBe('e3');
    given.when((change) => restore(change, 'e2', {}));
    grow(100);
    expect(saved()).toBe('e5');
  });

  test("goes by the provider's count", () => {
    grow(10, { usage: { inputTokens: 690, outputTokens: 10, body: bodyOf('{}') } });
    expect(saved()).toBe('e2');
  });

  test.each([
    ['it is off', () => setPolicy({ autosaveAt: null })],
    [
      'a branch has its name',
      () => given.when((change) => fork(change, { name: 'autosave/main' })),
    ],
  ])('does not happen when %s', (_, prepare) => {
    prepare();
    expect(grow(900)).toEqual(['MessagesAppended']);
  });
});

describe('compactAt', () => {
  beforeEach(() => setPolicy({ compactAt: 0.8 }));

  test('keeps a long conversation under the threshold, with one job at a time', () => {
    for (let step = 0; step < 100; step++) {
      grow(50);
      grow(50);
      expect(jobs().filter(({ status }) => status === 'pending').length).toBeLessThan(2);
      work('short');
      expect(given.head.path.tokens).toBeLessThan(800);
    }
    expect(jobs().length).toBeLessThan(20);
  });

  test('says once that it can make no progress, and goes on when it can', () => {
    grow(20);
    range(10).forEach(() => grow(900));
    expect(jobs()).toMatchObject([{ attempt: 0, error: { code: 'no_progress' } }]);
    grow(20);
    work('short');
    expect(given.head.path.tokens).toBeLessThan(100);
  });

  test.each([
    ['fails', undefined],
    ['writes more than it read', 'long '.repeat(1000)],
  ])('does not call a model that %s at every append', (_, text) => {
    for (let step = 0; step < 100; step++) {
      grow(10);
      work(text);
    }
    expect(jobs().map(({ status }) => status)).toEqual(['failed', 'failed', 'failed']);
    expect(given.head.path.compacted).toBeUndefined();
  });

  test('goes on while the last reply is edited, and lands', () => {
    range(8).forEach(() => grow(100));
    range(15).forEach((at) => editLast(100 + at));
    work('short');
    editLast(100);
    expect(jobs()).toMatchObject([{ status: 'done' }]);
    expect(given.head.path.tokens).toBeLessThan(300);
  });

  test('does not call a model that fails at every edit of the last reply', () => {
    range(8).forEach(() => grow(100));
    for (const at of range(15)) {
      work();
      editLast(100 + at);
    }
    expect(jobs()).toHaveLength(1);
  });

  test.each([
    ['says what it had seen', true],
    ['does not', false],
  ])('is not set off again by the count of a reply that was under way, and %s', (_, says) => {
    range(8).forEach(() => grow(100));
    const seen = says ? version() : undefined;
    work('short');
    const { tokens } = given.head.path;
    grow(10, { seen, usage: { inputTokens: 800, outputTokens: 10, body: bodyOf('{}') } });
    expect(jobs()).toHaveLength(1);
    expect(given.head.path.tokens).toBe(says ? tokens + 10 : 810);
  });

  test('leaves the summary its room, even beside a last turn that nearly fills the context', () => {
    grow(200);
    grow(730);
    expect(jobs()).toMatchObject([{ status: 'pending', aimFor: 100 }]);
  });

  test('is not set off by an import', () => {
    range(20).forEach(() => grow(100, { imported: true }));
    expect(jobs()).toEqual([]);
  });
});

describe('an idle session', () => {
  const after = (hours, rule) => {
    given.now += hours * HOUR;
    return given.when((change) => applyIdleRule(change, rule));
  };

  test('gets one digest for each spell of work, and none for an import', () => {
    grow(10, { imported: true });
    expect(after(100, 'digestAfter')).toEqual([]);
    grow(10);
    expect(after(23, 'digestAfter')).toEqual([]);
    expect(after(1, 'digestAfter')).toEqual(['DigestRequested']);
    work();
    expect(after(100, 'digestAfter')).toEqual([]);
    grow(10);
    expect(after(24, 'digestAfter')).toEqual(['DigestRequested']);
  });

  test('is kept for ever, or for retainFor after its last write, which a digest is not', () => {
    expect(after(100_000, 'retainFor')).toEqual([]);
    setPolicy({ retainFor: '2d' });
    expect(after(47, 'retainFor')).toEqual([]);
    grow(10);
    after(47, 'digestAfter');
    work('digest');
    expect(after(0.5, 'retainFor')).toEqual([]);
    expect(after(0.5, 'retainFor')).toEqual(['SessionDeleted']);
    expect(after(100, 'retainFor')).toEqual([]);
  });

  test('is kept while a job that somebody asked for is under way', () => {
    setPolicy({ retainFor: '1s' });
    grow(10);
    given.when((change) => requestCompaction(change, { keepTokens: 0 }));
    expect(after(1, 'retainFor')).toEqual([]);
    work('short');
    expect(after(0, 'retainFor')).toEqual(['SessionDeleted']);
  });
});

test('closing twice asks for one digest, unless the first has failed', () => {
  const close = () => given.when((change) => closeSession(change));
  grow(10);
  expect(close()).toEqual(['SessionClosed', 'CheckpointSaved', 'DigestRequested']);
  expect(close()).toEqual([]);
  work();
  expect(close()).toEqual(['SessionClosed', 'DigestRequested']);
  work('digest');
  given.when((change) =>
    changeState(change, {}, { mode: 'patch', body: bodyOf('{}'), tokens: {} }),
  );
  expect(close()).toEqual(['SessionClosed', 'CheckpointSaved']);
});
