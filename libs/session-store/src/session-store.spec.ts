import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { branchNamed, deleteSession, fork, requestCompaction, restore } from '#domain';
import { LogError, SqliteEventLog } from '#event-log';
import {
  ADA,
  appending,
  changesSince,
  execute,
  newSummary,
  storeOn,
} from '../../../test/support/decisions.js';
import { scratchFolder } from '../../../test/support/folders.js';
import { range, turns, user } from '../../../test/support/messages.js';

const LARGE = 'large '.repeat(300_000);

let log;
beforeEach(async () => (log = await SqliteEventLog.open(join(scratchFolder(), 'events.db'))));
afterEach(() => log.close());

/** The real log, with every call passing through `around`. */
const intercepted = (around) =>
  Object.fromEntries(
    ['append', 'read', 'fetch', 'fetchHeads', 'lastRevision', 'truncate'].map((method) => [
      method,
      (...args) => around(method, () => log[method](...args)),
    ]),
  );

async function contents(store, since) {
  const session = await store.loader.load({ key: 's' });
  const { messages } = changesSince(session, since);
  const texts = await store.bodies.texts(
    session,
    messages.map(({ message }) => message.body),
  );
  return texts.map((text) => JSON.parse(text).content);
}

const compacting = (text, fields) => (change) =>
  requestCompaction(change, { given: newSummary(text), ...fields });

describe('the work done', () => {
  let work;
  let store;
  beforeEach(() => {
    // The first save of a snapshot checks one header in the log. That is not counted as a read of the session's past.
    work = { appends: 0, fetches: 0, recordsRead: -1 };
    const counting = intercepted(async (method, call) => {
      const answer = await call();
      if (method === 'fetch') work.fetches++;
      if (method === 'append') work.appends++;
      else if (Array.isArray(answer)) work.recordsRead += answer.length;
      return answer;
    });
    store = storeOn(counting);
  });
  const appendEach = (count) =>
    Promise.all(range(count).map((at) => execute(store, 's', ADA, appending([user(`${at}`)]))));

  test('commands that wait together share an append, and one refusal spoils no other', async () => {
    const refused = execute(store, 's', ADA, appending([user('x')], { branch: 'nowhere' }));
    await Promise.all([
      expect(refused).rejects.toMatchObject({ code: 'ref_not_found' }),
      appendEach(64),
    ]);
    expect(work.appends).toBe(1);
    expect(await contents(store)).toEqual(range(64).map(String));
  });

  test('on a loaded session, a fork, a restore and a turn read nothing of its past', async () => {
    await appendEach(3000);
    const since = branchNamed(await store.loader.load({ key: 's' })).move.stamp.revision;
    await execute(store, 's', ADA, (change) => fork(change, { name: 'b', from: 'main~1500' }));
    await execute(store, 's', ADA, (change) => restore(change, 'b', {}));
    await execute(store, 's', ADA, appending([user('next')]));
    expect(await contents(store, since)).toEqual(['next']);
    expect(work.recordsRead).toBe(1);
  });

  test('a context reads the messages of its own path, and no others', async () => {
    await appendEach(3000);
    await execute(store, 's', ADA, (change) => restore(change, 'e5', {}));
    expect(await contents(store)).toHaveLength(5);
    expect(work.recordsRead).toBe(5);
  });

  test('loading a session of few, large appends lets other work run between them', async () => {
    for (const part of range(20))
      await execute(store, 's', ADA, appending(turns(1000, { from: part * 1000 + 1 })));
    let isLoaded = false;
    const loading = storeOn(log)
      .loader.load({ key: 's' })
      .finally(() => (isLoaded = true));
    let turnsTaken = 0;
    for (; !isLoaded; turnsTaken++) await nextTurn();
    await loading;
    expect(turnsTaken).toBeGreaterThanOrEqual(19);
  });

  test('the 1,000 sessions that were used last stay loaded, and no more', async () => {
    const keys = range(1001).map(String);
    await Promise.all(keys.map((key) => execute(store, key, ADA, appending([user('a')]))));
    for (const key of keys) await store.loader.load({ key });
    expect(keys.filter((key) => !store.loader.known(key))).toEqual(['0']);
  });

  test('verifying fetches bodies by the page, not by the event', async () => {
    await appendEach(3000);
    expect(await store.events.verify('s')).toMatchObject({ ok: true, revision: 3000 });
    expect(work.fetches).toBeLessThan(10);
  });

  test('after a compaction, a context reads nothing of the 50,000 messages before it', async () => {
    for (const part of range(50))
      await execute(store, 's', ADA, appending(turns(1000, { from: part * 1000 + 1 })));
    await execute(store, 's', ADA, appending([user('tail')]));
    await execute(store, 's', ADA, compacting('summary', { keepFrom: 'e50001' }));
    expect(await contents(store)).toEqual(['opening', 'summary', 'tail']);
    expect(work.recordsRead).toBe(2);
  });
});

describe.each(['before', 'after'])('when the store fails %s its effect', (when) => {
  /** Fails the call number `step`, and all that follow it, as a dying process would see. */
  const dyingAt = (step) =>
    intercepted(async (method, call) => {
      if (step-- > 0) return call();
      if (when === 'after' && step === -1) await call();
      throw new LogError(method === 'append' ? 'outcome_unknown' : 'unavailable', 'Injected.');
    });

  test('at any step of a large append, a retry elsewhere stores it once', async () => {
    const healthy = storeOn(log);
    const expected = [];
    for (let step = 0, failure = true; failure; step++) {
      const caller = { ...ADA, request: { key: `${step}`, digest: 'd' } };
      const decision = appending([user(`${step}`), user(LARGE)]);
      const attempt = execute(storeOn(dyingAt(step)), 's', caller, decision);
      failure = await attempt.then(
        () => undefined,
        ({ code }) => code,
      );
      expect([undefined, 'unavailable', 'outcome_unknown']).toContain(failure);
      if (failure === 'unavailable')
        expect((await healthy.loader.peek('s')).receipts.size).toBe(step);
      await execute(healthy, 's', caller, decision);
      expected.push(`${step}`, 'large');
    }
    expect(expected.length).toBeGreaterThan(10);
    const stored = await contents(storeOn(log));
    expect(stored.map((text) => (text === LARGE ? 'large' : text))).toEqual(expected);
  });

  test('at any step of a compaction, the context is the old one or the new one', async () => {
    const left = new Set();
    for (let step = 0, failed = true; failed; step++) {
      const healthy = storeOn(log);
      if (step > 0) await execute(healthy, 's', ADA, deleteSession);
      await execute(healthy, 's', ADA, appending(turns(2)));
      const attempt = execute(storeOn(dyingAt(step)), 's', ADA, compacting(LARGE));
      failed = await attempt.then(
        () => false,
        () => true,
      );
      const reopened = await contents(storeOn(log));
      left.add(reopened.join().replace(LARGE, 'summary'));
    }
    expect([...left]).toEqual(['m1,m2', 'opening,summary']);
  });

  test('once, the same records are sent again, and the caller notices nothing', async () => {
    let failed = false;
    const flaky = intercepted(async (method, call) => {
      if (method !== 'append' || failed) return call();
      failed = true;
      if (when === 'after') await call();
      throw new LogError('outcome_unknown', 'Injected.');
    });
    await execute(storeOn(flaky), 's', ADA, appending([user('a')]));
    expect(await contents(storeOn(log))).toEqual(['a']);
  });
});

test('writers in several processes never see each other as conflicts', async () => {
  const stores = range(3).map(() => storeOn(log));
  await Promise.all(
    stores.map(async (store, writer) => {
      for (const at of range(20))
        await execute(store, 's', ADA, appending([user(`${writer}:${at}`)]));
    }),
  );
  expect(new Set(await contents(stores[0])).size).toBe(60);
});

test('a process that missed a deletion and its purge catches up with the new session', async () => {
  const [stale, other] = [storeOn(log), storeOn(log)];
  await execute(stale, 's', ADA, appending([user('old')]));
  const before = await stale.loader.load({ key: 's' });
  await execute(other, 's', ADA, appending([user(LARGE)]));
  await execute(other, 's', ADA, deleteSession);
  await execute(other, 's', ADA, appending([user(LARGE), user('new')]));
  await other.purger.purge('s');

  const oldBody = before.entries.get(1).messages[0].body;
  await expect(stale.bodies.texts(before, [oldBody])).rejects.toMatchObject({
    code: 'session_not_found',
  });
  expect((await contents(stale)).map(({ length }) => length)).toEqual([LARGE.length, 3]);
  expect(await stale.events.verify('s')).toMatchObject({ ok: true });
});

test('chunks that a process stores for a session that is already purged do not stay', async () => {
  const [stale, other] = [storeOn(log), storeOn(log)];
  await execute(stale, 's', ADA, appending([user('old')]));
  await execute(other, 's', ADA, deleteSession);
  await other.purger.purge('s');
  const late = execute(stale, 's', ADA, appending([user(LARGE)], { ifEpoch: 0 }));
  await expect(late).rejects.toMatchObject({ code: 'session_not_found' });
  expect(log.database.sql('SELECT count(payload) AS held FROM records').get().held).toBe(0);
});

test('a store that fails is waited for once, not once for each command in the queue', async () => {
  let failures = 0;
  const failing = intercepted((method, call) => {
    if (method === 'read') return call();
    failures++;
    throw new LogError('unavailable', 'Injected.');
  });
  const store = storeOn(failing);
  for (const text of [LARGE, 'x'.repeat(400_000)]) {
    failures = 0;
    const commands = range(10).map(() => execute(store, 's', ADA, appending([user(text)])));
    const codes = await Promise.all(commands.map((command) => command.catch(({ code }) => code)));
    expect([codes, failures]).toEqual([Array(10).fill('unavailable'), 1]);
  }
});

describe('the hash chain', () => {
  let store;
  beforeEach(async () => {
    store = storeOn(log);
    for (const text of ['a', 'b', 'c']) await execute(store, 's', ADA, appending([user(text)]));
  });

  test('is made as docs/storage-format.md says', async () => {
    const sha256 = (text) => createHash('sha256').update(text).digest('hex');
    const records = await log.read(`session-${sha256('s').slice(0, 32)}`, 0, 10);
    const hash = records.reduce(
      (previous, { header }) => sha256(previous + header.split('\n')[1]),
      '',
    );
    expect(await store.events.verify('s')).toEqual({ ok: true, revision: 3, hash });
  });

  test.each([
    [`UPDATE records SET header = replace(header, '"ada"', '"eve"') WHERE revision = 2`, 2],
    [
      `UPDATE records SET payload = CAST('{"role":"user","content":"X"}' AS BLOB) WHERE revision = 2`,
      2,
    ],
    ['UPDATE records SET payload = NULL WHERE revision = 2', 2],
    ['DELETE FROM records WHERE revision = 2', 3],
    ['DELETE FROM records WHERE revision = 0', 1],
  ])('shows %s', async (tampering, revision) => {
    log.database.exec(tampering);
    expect(await store.events.verify('s')).toMatchObject({ ok: false, revision });
  });

  test.each([
    'DELETE FROM records WHERE revision = 0',
    'DELETE FROM records WHERE revision = 2',
    "UPDATE records SET header = 'x'",
  ])('after %s, the session can still be deleted', async (damage) => {
    log.database.exec(damage);
    const { writer, purger, events } = storeOn(log);
    await writer.execute({ key: 's', caller: ADA, isDeletion: true }, deleteSession, () => 0);
    await purger.purge('s');
    expect(await events.verify('s')).toMatchObject({ ok: true, revision: 4 });
  });

  test.each([
    ['a gap', 'DELETE FROM records WHERE revision = 2', 'revision 2 is missing'],
    ['a newer event', `UPDATE records SET header = replace(header, '"v":5', '"v":99')`, 'Upgrade'],
  ])('with %s, a session is refused and not misread', async (_, change, advice) => {
    log.database.exec(change);
    await expect(storeOn(log).loader.load({ key: 's' })).rejects.toThrow(advice);
  });
});
