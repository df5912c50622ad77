import { beforeEach, expect, test } from '@jest/globals';
import {
  ADA,
  appending,
  archiving,
  forking,
  Given,
  merging,
  queueing,
  refusalOf,
  restoring,
  saving,
  scopedTo,
} from '../../../../test/support/decisions.js';
import { turns, user } from '../../../../test/support/messages.js';
import {
  branchNamed,
  cancelJob,
  deleteCheckpoint,
  deleteSession,
  emptySession,
  evolveCommit,
  findReceipt,
  positionOf,
  revisionOf,
  sessionAsOf,
} from '../index.js';

const keyed = { ...ADA, request: { key: 'k1', digest: 'the request' } };

let given;
beforeEach(() => {
  given = new Given();
  given.run(appending(turns(2)));
});

/** The session from which a retry of the keyed command is answered. */
const sessionForRetry = () => sessionAsOf(given.session, findReceipt(given.session, keyed));

test('a retry sees the branch and the revision as they were just after the command', () => {
  given.run(appending([user('keyed')]), keyed);
  given.run(restoring('e1'));
  expect(positionOf(branchNamed(sessionForRetry()))).toEqual({
    branch: 'main',
    head: 'e3',
    version: 2,
    epoch: 0,
  });
  expect(revisionOf(sessionForRetry())).toBe(2);
});

test('a retry of a fork sees the new branch as it was, and the branch that was active then', () => {
  given.run(forking('side'), keyed);
  given.run(archiving('side'));
  given.run(forking('other', { switch: true }));
  expect(branchNamed(sessionForRetry(), 'side').archived).toBe(false);
  expect(branchNamed(sessionForRetry()).name).toBe('main');
});

test('a retry sees its job as it was', () => {
  given.run(forking('side'));
  given.run(appending([user('new')], { branch: 'side' }));
  given.run(merging(['side']), keyed);
  given.run((change) => cancelJob(change, 'j4'));
  expect(given.session.jobs.get('j4').status).toBe('cancelled');
  expect(sessionForRetry().jobs.get('j4').status).toBe('pending');
});

test('a retry sees its effect as it was', () => {
  given.run(queueing(), keyed);
  given.run(restoring('e1'));
  expect(given.session.effects.get('fx2').status).toBe('cancelled');
  expect(sessionForRetry().effects.get('fx2').status).toBe('queued');
});

test('a retry sees its checkpoint even after it was deleted', () => {
  given.run(saving('mark'), keyed);
  given.run((change) => deleteCheckpoint(change, 'mark'));
  expect(sessionForRetry().checkpoints.get('mark').entry).toBe('e2');
});

test('a different request with the same key is refused', () => {
  given.run(forking('side'), keyed);
  const other = { ...ADA, request: { key: 'k1', digest: 'another request' } };
  expect(refusalOf(() => findReceipt(given.session, other))?.code).toBe('idempotency_mismatch');
});

test('a request with a new key, or with none, is not a retry', () => {
  given.run(forking('side'), keyed);
  const newKey = { ...ADA, request: { ...keyed.request, key: 'k2' } };
  expect(findReceipt(given.session, newKey)).toBeUndefined();
  expect(findReceipt(given.session, ADA)).toBeUndefined();
});

test('a command that changes nothing is stored only if it has a key', () => {
  given.run(archiving('main'));
  expect(given.run(archiving('main'))).toEqual([]);
  expect(given.run(archiving('main'), keyed)).toMatchObject([{ type: 'BranchUpdated' }]);
  expect(findReceipt(given.session, keyed).firstRevision).toBe(3);
});

test("a branch-scoped caller cannot retry another branch's command", () => {
  given.run(forking('side'));
  given.run(appending([user('keyed')]), keyed);
  const retryAs = (branch) => findReceipt(given.session, { ...keyed, ...scopedTo(branch) });
  expect(retryAs('main').firstRevision).toBe(3);
  expect(refusalOf(() => retryAs('side'))?.code).toBe('forbidden');
});

test('replaying the stored events rebuilds the receipt', () => {
  const events = new Given().run(appending(turns(2)), keyed);
  const receipt = findReceipt(evolveCommit(emptySession('s'), events, keyed.request), keyed);
  expect(receipt).toMatchObject({ firstRevision: 0, last: { revision: 1 } });
  expect(positionOf(receipt.branch).head).toBe('e2');
});

test('deleting a session forgets its keys', () => {
  given.run(forking('side'), keyed);
  given.run(deleteSession);
  expect(findReceipt(given.session, keyed)).toBeUndefined();
});
