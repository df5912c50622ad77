import { beforeEach, expect, test } from '@jest/globals';
import { appending, Given, newSummary } from '../../../../test/support/decisions.js';
import { assistant, user } from '../../../../test/support/messages.js';
import { claimJob, fork, releaseJob, renewLease, reportSummary, requestMerge } from '../index.js';

const job = 'j4';
const summary = newSummary('summary');

const merging = (fields) => (change) =>
  requestMerge(change, {
    sources: ['side'],
    strategy: 'summarize',
    ...fields,
  });
const claim = (change) => claimJob(change, job);
const report = (attempt) => (change) => reportSummary(change, { job, attempt }, summary);

let given;
beforeEach(() => {
  given = new Given();
  given.when(appending([user('a')]));
  given.when((change) => fork(change, { name: 'side' }));
  given.when(appending([assistant('b'), user('c')], { branch: 'side' }));
  given.when(merging());
});

test('a job cannot be taken while its lease holds, and renewing makes it hold longer', () => {
  expect(given.when(claim)).toEqual(['JobClaimed']);
  given.now += 999;
  given.when((change) => renewLease(change, { job, attempt: 1 }));
  given.now += 999;
  expect(given.when(claim)).toEqual([]);
  given.now += 1;
  expect(given.when(claim)).toEqual(['JobClaimed']);
});

test('only the current attempt may report, and only once', () => {
  given.when(claim);
  given.now += 1000;
  given.when(claim);
  expect(given.when(report(1))).toEqual([]);
  expect(given.when(report(2))).toEqual(['MergeSummarized', 'BranchMerged']);
  expect(given.when(report(2))).toEqual([]);
});

test('three workers that vanish fail the job, and those that hand it back do not count', () => {
  for (const attempt of [1, 2, 3]) {
    given.when(claim);
    given.when((change) => releaseJob(change, { job, attempt }));
  }
  const events = [1, 2, 3, 4].flatMap(() => {
    given.now += 1000;
    return given.when(claim);
  });
  expect(events).toEqual(['JobClaimed', 'JobClaimed', 'JobClaimed', 'JobFailed']);
});

test('an instance without a model never writes a summary that was asked of one', () => {
  const modelless = (change) =>
    claimJob({ ...change, instance: { ...change.instance, hasModel: false } }, job);
  expect(given.when(modelless)).toEqual([]);
  given.now += 10_000;
  given.when(modelless);
  expect(given.session.jobs.get(job).error.code).toBe('summarizer_unavailable');
});

test('a summary that another merge has partly overtaken is written again, of the rest', () => {
  given.when(claim);
  given.when(merging({ sources: ['side~1'], strategy: 'verbatim' }));
  expect(given.when(report(1))).toEqual(['MergeSummarized', 'JobReleased']);
  given.when(claim);
  expect(given.session.jobs.get(job).covers).toEqual(['e3']);
});
