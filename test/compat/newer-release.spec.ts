// What a later release wrote is refused with the remedy, and left as it is.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { NO_STREAM, parseEsdbUrl, STORAGE_FORMAT } from '#event-log';
import { Database } from '#sqlite';
import { Driver } from '../../libs/event-log/src/esdb/driver.js';
import { jsonEvent } from '../../libs/event-log/src/esdb/records.js';
import { bundleOf, partsOf } from '../support/bundles.js';
import { Deployment } from '../support/deployment.js';
import { describeOnce } from '../support/jest/once.js';
import { esdbUrl } from '../support/servers/esdb.js';
import { user } from '../support/messages.js';

const NEWER = STORAGE_FORMAT + 1;

/** Each makes a newer store, and gives a function that reads what it holds. */
async function newerSqlite({ folder }) {
  const file = join(folder, 'events.db');
  const database = await Database.open(file, { synchronous: 'FULL' });
  database.exec(`CREATE TABLE later (event TEXT); PRAGMA user_version = ${NEWER}`);
  database.close();
  return () => readFileSync(file, 'base64');
}

async function withEsdb(work) {
  const driver = new Driver(parseEsdbUrl(await esdbUrl()));
  return work(driver).finally(() => driver.close());
}

async function newerEsdb({ settings: { ESDB_NAMESPACE: namespace } }) {
  const origin = jsonEvent('LogCreated', { format: NEWER });
  await withEsdb((driver) => driver.append(`${namespace}.origin`, NO_STREAM, [origin]));
  const newest = { fromPosition: 'end', direction: 'backwards', maxCount: 1000 };
  return async () => {
    const streams = await withEsdb((driver) => driver.readAll(newest, ({ streamId }) => streamId));
    return streams.filter((stream) => stream.startsWith(namespace));
  };
}

test.each([[['sessions']], [['sessions', 'set', 'a']], [['serve', '--port', '0']]])(
  'on a newer store, the command %j ends and says to upgrade',
  async (command) => {
    const deployment = new Deployment();
    const contents = await (globalThis.ON_FLEET_STORES ? newerEsdb : newerSqlite)(deployment);
    const before = await contents();
    expect(before).not.toHaveLength(0);
    const { code, stderr } = await deployment.run(command);
    expect(stderr).toContain(`has storage format ${NEWER}`);
    expect(stderr).toContain('Upgrade Anabranch');
    expect(code).toBeGreaterThan(0);
    expect(await contents()).toEqual(before);
  },
);

describeOnce('a newer bundle', () => {
  let deployment, api, file;
  beforeAll(async () => {
    ({ api } = await (deployment = new Deployment()).serve());
    const session = api.session();
    await session.append([user('a')]);
    file = await session.file({ format: 'anabranch' });
  });

  test.each([
    ['header', ({ header }) => Object.assign(header, { anabranch: 3, signature: 'c2ln' })],
    ['version of an event', ({ events }) => (events[1].envelope.v = 6)],
    ['type of event', ({ events }) => (events[1].envelope.type = 'MessagesRedacted')],
    [
      'version of an event, in another shape',
      ({ events }) => Object.assign(events[1].envelope, { v: 6, actor: 'ada' }),
    ],
  ])('by its %s is not called damaged, and stores nothing', async (_, change) => {
    const parts = partsOf(file);
    change(parts);
    const input = bundleOf(parts.header, parts.events);
    const remedy = 'newer Anabranch. Upgrade this one.';

    const session = api.session();
    expect((await session.refusal('POST', 'import', input)).detail).toContain(remedy);
    expect((await session.refusal('GET', '')).code).toBe('session_not_found');
    expect(await deployment.run(['verify', '-'], { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(remedy),
    });
  });
});
