import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { fillWithEverything } from '../../support/busy-session.js';
import { Deployment, words } from '../../support/deployment.js';
import { testOnce } from '../../support/jest/once.js';
import { scratchFolder } from '../../support/folders.js';
import { assistant, user } from '../../support/messages.js';

const BUNDLE = { format: 'anabranch' };

let deployment;
let here;
/** On SQLite, whatever `here` is on. */
let there;
beforeAll(async () => {
  deployment = new Deployment();
  [here, there] = await Promise.all([
    deployment.serve(),
    new Deployment({ ESDB_URL: '', REDIS_URL: '' }).serve(),
  ]);
});

const READS = [
  '',
  'context',
  'context?ref=plugh',
  'history',
  'graph?full=true',
  'log',
  'replay',
  'blame',
  'jobs',
  'effects',
  'checkpoints',
  'branches',
  'verify',
];
/** Who imported an event, and when, is all that may differ between two stores. */
const withoutImporter = (text) =>
  text.replace(/,"imported":\{"actor":\{.*?\},"time":"[^"]*"\}/g, '');

const answersOf = (session) =>
  Promise.all(
    READS.map(async (path) =>
      withoutImporter((await session.send('GET', path)).text).replaceAll(session.key, 'KEY'),
    ),
  );

test('a session goes to another store and back with its ids, actors, hashes and keys', async () => {
  const session = here.api.session();
  await fillWithEverything(session, 'plugh');
  const file = await session.file(BUNDLE);
  const moved = session.on(there.api);
  const { hash, revision } = await session.get('verify');
  expect(await moved.post('import?effects=keep', file)).toMatchObject({
    revision,
    format: 'anabranch',
    bundle: { hash, addedEvents: revision + 1 },
  });
  expect(await answersOf(moved)).toEqual(await answersOf(session));
  expect((await moved.file(BUNDLE)).equals(file)).toBe(true);
  for (const list of ['sessions', 'checkpoints', 'audit']) {
    const query = { prefix: session.key };
    expect(withoutImporter(JSON.stringify(await there.api.all(`/v1/${list}`, query)))).toBe(
      JSON.stringify(await here.api.all(`/v1/${list}`, query)),
    );
  }
  expect(
    (await moved.keyed('plugh').refusal('POST', 'messages', { messages: [user('x')] })).code,
  ).toBe('idempotency_mismatch');

  await moved.append([user('meanwhile')]);
  const back = await session.post('import?effects=keep', await moved.file(BUNDLE));
  expect(back.bundle.addedEvents).toBe(1);
  expect(await answersOf(session)).toEqual(await answersOf(moved));
});

test('a backup of a deleted session comes back under another key, which is listed, used and deleted as any', async () => {
  const session = here.api.session('lost');
  await session.append([user('an earlier life')]);
  await session.call('DELETE', '');
  await session.append([user('a'), assistant('b')]);
  await session.post('checkpoints/c');
  const [file, verdict] = [await session.file(BUNDLE), await session.get('verify')];
  await session.call('DELETE', '');
  expect((await session.refusal('POST', 'import', file)).code).toBe('name_taken');

  const found = here.api.session('found');
  await found.post('import', file);
  await here.api.send('POST', '/v1/projections/rebuild');
  expect(await found.get('verify')).toEqual(verdict);
  await found.append([user('c')]);
  expect((await found.file(BUNDLE)).toString()).toMatch(
    /^\{"anabranch":2,"session":"lost","key":"found"/,
  );
  expect(await found.contents()).toEqual(['a', 'b', 'c']);
  const listed = async (prefix) =>
    (await here.api.all('/v1/checkpoints', { prefix })).map((one) => one.session);
  expect([await listed('found'), await listed('lost')]).toEqual([['found'], []]);
  await found.call('DELETE', '');
  expect(await listed('found')).toEqual([]);
});

test('unclaimed effects are reported, and can be left behind', async () => {
  const session = here.api.session();
  await session.append([user('a')]);
  const id = await session.queue();
  const file = await session.file(BUNDLE);
  expect((await there.api.session().post('import', file)).bundle.unclaimedEffects).toEqual([id]);
  const hasty = there.api.session();
  await hasty.post('import', file);
  const own = await hasty.queue();
  expect((await hasty.post('import?effects=cancel', file)).bundle.unclaimedEffects).toEqual([own]);
  const careful = there.api.session();
  expect((await careful.post('import?effects=cancel', file)).bundle.unclaimedEffects).toEqual([]);
  expect((await careful.refusal('POST', `effects/${id}/claim`)).code).toBe('effect_not_claimable');
  expect((await careful.refusal('POST', 'import?branch=main', file)).detail).toContain(
    '"branch" does not apply',
  );
  expect((await session.refusal('GET', 'export?format=anabranch&ref=e1')).detail).toContain(
    '"ref" does not apply',
  );
});

testOnce(
  'the command exports, verifies with no store, and imports under the key in the file',
  async () => {
    const session = here.api.session('by hand');
    await session.append([user('first')]);
    await session.append([assistant('second')]);
    const { hash } = await session.get('verify');
    const file = join(scratchFolder(), 'backup.jsonl');
    writeFileSync(file, 'the backup before');
    await deployment.succeed(`export --format anabranch -s "by hand" -o ${file} --url ${here.url}`);

    const offline = new Deployment({ DATA: join(file, 'no folder'), ESDB_URL: '', REDIS_URL: '' });
    expect(await offline.succeed(`verify ${file} --head ${hash}`)).toContain(
      `intact up to revision 2, whose hash is ${hash}`,
    );
    expect(await offline.run(words(`verify ${file} --head ${'0'.repeat(64)}`))).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^Revision 2 is not vouched for: neither it nor/),
    });
    const input = readFileSync(file, 'utf8').replace('second', 'secund');
    expect(await offline.run(['verify', '-'], { input })).toMatchObject({
      code: 1,
      stdout: 'Revision 2 is damaged: its body 0 does not match its digest.\n',
    });
    expect(await offline.run(['verify', '-'], { input: '[]' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('not a bundle'),
    });

    expect(await deployment.run(['import', '-', '--url', there.url], { input })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('revision 2'),
    });
    expect(await deployment.succeed(`import ${file} --url ${there.url}`)).toContain(
      'Imported 3 events into session by hand.',
    );
    expect(await session.on(there.api).get('verify')).toMatchObject({ hash });
  },
);
