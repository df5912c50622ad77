import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { SqliteEventLog } from '#event-log';
import { scratchFolder } from '../../../../../test/support/folders.js';
import { range } from '../../../../../test/support/messages.js';
import { Revocations } from './revocations.js';

let logs;
beforeEach(async () => {
  logs = await Promise.all(
    range(2).map(() => SqliteEventLog.open(join(scratchFolder(), 'events.db'))),
  );
});
afterEach(() => Promise.all(logs.map((log) => log.close())));

const BY = { id: 'ops', verified: false };
const revocationOf = (id, more) => ({ id, by: BY, time: new Date().toISOString(), ...more });
const check = (revocations, id) => revocations.check({ token: { id, actor: 'a' }, minters: [] });

const store = (log, revocations) =>
  log.append(
    'revocations',
    -1,
    revocations.map((one) => ({
      id: crypto.randomUUID(),
      type: 'Revocation',
      header: JSON.stringify({ v: 1, ...one }),
      payload: new Uint8Array(),
    })),
  );

test('a new process reads every page, and its checks share those reads', async () => {
  await store(
    logs[0],
    range(2500).map((at) => revocationOf(`t${at}`)),
  );
  let reads = 0;
  const counting = { read: (...args) => (reads++, logs[0].read(...args)) };
  const revocations = new Revocations(counting);
  const results = await Promise.allSettled(
    ['t0', 't999', 't1000', 't2499', 't2500'].map((id) => check(revocations, id)),
  );
  expect(results.map(({ reason }) => reason?.code)).toEqual([
    ...Array(4).fill('unauthenticated'),
    undefined,
  ]);
  expect(reads).toBe(3);
});

test('after a backup is restored, a running process sees revocations that use the same revisions', async () => {
  await store(logs[0], [revocationOf('a'), revocationOf('b')]);
  let [current] = logs;
  const running = new Revocations({ read: (...args) => current.read(...args) });
  await check(running, 'c');
  current = logs[1];
  await new Revocations(current).revoke(revocationOf('c'));
  await expect(check(running, 'c')).rejects.toThrow('revoked');
});

test('a revocation is stored again only if the log has lost it, or would keep it for less long', async () => {
  let [current] = logs;
  const log = {
    read: (...args) => current.read(...args),
    append: (...args) => current.append(...args),
  };
  const running = new Revocations(log);
  const expiresAt = new Date(Date.now() + 60_000).toISOString();
  for (const more of [{ expiresAt }, {}, { expiresAt }])
    await running.revoke(revocationOf('a', more));
  expect(await running.list(0, 10)).toHaveLength(2);
  current = logs[1];
  await running.revoke(revocationOf('a'));
  expect(await running.list(0, 10)).toHaveLength(1);
});

test('a record of a newer release lets no token in', async () => {
  await store(logs[0], [revocationOf('a', { v: 2 })]);
  await expect(check(new Revocations(logs[0]), 'b')).rejects.toMatchObject({
    code: 'unreadable_store',
  });
});
