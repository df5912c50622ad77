import { expect, test } from '@jest/globals';
import { appending, Given } from '../../../../test/support/decisions.js';
import { user } from '../../../../test/support/messages.js';
import { fork, resolveRef, restore, saveCheckpoint } from '../index.js';

const given = new Given();
for (const decision of [
  appending([user('1'), { ...user('2'), id: 'x' }, { ...user('3'), id: 'odd~1' }]), // 12:00, revision 1
  (change) => saveCheckpoint(change, { name: 'saved/here' }),
  (change) => fork(change, { name: 'side', from: 'e1' }), // 12:02, revision 3
  appending(
    [
      { ...user('4'), id: 'x' },
      { ...user('5'), id: 'y' },
    ],
    { branch: 'side' },
  ),
  (change) => restore(change, 'e2', {}), // 12:04, revision 5
]) {
  given.when(decision);
  given.now += 60_000;
}

test.each([
  [undefined, 'e2'],
  ['side', 'e5'],
  ['saved/here', 'e3'],
  ['e4', 'e4'],
  ['side~', 'e4'],
  ['side~1~1', 'e1'],
  ['saved/here~3', 'e0'],
  ['id:x', 'e2'],
  ['id:y~1', 'e4'],
  ['id:odd~1', 'e3'],
  ['main@0', 'e0'],
  ['main@4', 'e3'],
  ['main@5~1', 'e1'],
  ['main@2026-03-01T12:03:59.999Z', 'e3'],
  ['main@2026-03-01T13:04+01:00', 'e2'],
])('%s is %s', (ref, id) => {
  expect(resolveRef(given.session, ref).entry.id).toBe(id);
});

test.each([
  ['nowhere', 'ref_not_found'],
  ['e6', 'ref_not_found'],
  ['e01', 'ref_not_found'],
  ['main~3', 'ref_not_found'],
  ['id:z', 'ref_not_found'],
  ['side@2', 'ref_not_found'],
  ['main@6', 'ref_not_found'],
  ['saved/here@1', 'ref_not_found'],
  ['main@2026-02-30T00:00Z', 'invalid_request'],
  ['main@yesterday', 'invalid_request'],
  ['main~-1', 'invalid_request'],
  ['@1', 'invalid_request'],
])('%s is refused with %s', (ref, code) => {
  expect(() => resolveRef(given.session, ref)).toThrow(expect.objectContaining({ code }));
});

test('a clock that steps back does not put events out of order', () => {
  const stepped = Object.assign(new Given(), { session: given.session });
  stepped.when(appending([user('6')]));
  expect(stepped.session.last.time).toBe(given.session.last.time);
});
