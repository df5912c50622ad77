import { setImmediate as nextTurn } from 'node:timers/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { SqliteEventLog } from '#event-log';
import { ADA, appending, execute, storeOn } from '../../../../test/support/decisions.js';
import { scratchFolder } from '../../../../test/support/folders.js';
import { range, user } from '../../../../test/support/messages.js';
import { skeletonChanges } from './skeleton.js';
import { WindowUpdater } from './window-updater.js';

const MiB = 2 ** 20;

let log, sessions;
beforeAll(async () => {
  log = await SqliteEventLog.open(join(scratchFolder(), 'events.db'));
  sessions = storeOn(log);
});
afterAll(() => log.close());

async function headOf(key, count) {
  await execute(sessions, key, ADA, appending(range(count).map(() => user('a'))));
  return sessions.loader.head(key);
}

test('updates that wait for a slow Redis hold at most 32 MiB of bodies, and later ones carry theirs again', async () => {
  const head = await headOf('slow', 1);
  let [written, release] = [0, undefined];
  const released = new Promise((resolve) => (release = resolve));
  const storeStandIn = {
    async write(_, { cursor, bodies }) {
      await released;
      written += bodies.length;
      return cursor;
    },
  };
  const failures = [];
  const updater = new WindowUpdater(sessions, storeStandIn, (error) => failures.push(error));
  const body = { ref: { bytes: MiB }, content: Buffer.alloc(MiB) };

  for (let count = 0; count < 100; count++) {
    updater.request(head, head, [body]);
    await nextTurn();
  }
  release();
  await updater.finished();
  expect(written).toBe(31);

  updater.request(head, head, Array(31).fill(body));
  await updater.finished();
  expect([written, failures]).toEqual([62, []]);
});

test("other work runs while a long session's skeleton is built", async () => {
  const { session } = await headOf('long', 5000);
  let [turns, fields] = [0, undefined];
  const built = skeletonChanges(session, -1, async () => '{}').then((all) => (fields = all));
  for (; !fields; turns++) await nextTurn();
  await built;
  expect([...fields.keys()].filter((field) => field.startsWith('p:'))).toHaveLength(312);
  expect(turns).toBeGreaterThanOrEqual(10);
});
