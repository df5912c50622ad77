// Readers of live events, when the log goes back to a backup and its revisions are used again.

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { connect } from '#sqlite';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { user } from '../../support/messages.js';
import { freePort } from '../../support/servers/network.js';
import { until } from '../../support/waiting.js';

/** Collects a session's events in the background. `ended` gives the error that ends them. */
function follow(url, key, options) {
  const events = [];
  const ended = (async () => {
    for await (const event of new Anabranch({ url }).session(key).events(options))
      events.push(event);
  })().catch((error) => error);
  return { events, ended };
}

const eventsAt = (url, key, query, headers) =>
  fetch(`${url}/v1/sessions/${key}/events?${query}`, { headers });

const following = (server, count) =>
  until(`${count} readers follow`, async () => (await server.api.metric('followers ')) === count);

describe('followers that reconnect after a backup was restored', () => {
  /** Each key has events 0 and 1 in the backup, and this many more after the restore. All but `same` lose an event 2. */
  const WRITTEN_AGAIN = { behind: 0, level: 1, ahead: 3, same: 1 };
  let server, followers, cli, lost;
  const stop = new AbortController();

  beforeAll(async () => {
    const [deployment, backup, PORT] = [new Deployment(), scratchFolder(), await freePort()];
    const keys = Object.keys(WRITTEN_AGAIN);
    server = await deployment.serve();
    for (const key of keys) await server.api.session(key).append([user('kept')]);
    await server.stop();
    cpSync(deployment.folder, backup, { recursive: true });
    server = await deployment.serve({ DATA: backup });
    for (const [key, count] of Object.entries(WRITTEN_AGAIN))
      for (let at = 0; at < count; at++) await server.api.session(key).append([user('again')]);
    await server.stop();

    server = await deployment.serve({ PORT });
    for (const key of ['behind', 'level', 'ahead', 'newer'])
      await server.api.session(key).append([user('lost')]);
    lost = (await server.api.session('ahead').all('log')).at(-1);
    followers = Object.fromEntries(
      [...keys, 'newer'].map((key) => [key, follow(server.url, key, { signal: stop.signal })]),
    );
    followers.silent = follow(server.url, 'ahead', { after: 2 });
    cli = await deployment.spawn(['log', '--follow', '--session', 'ahead'], { URL: server.url });
    await following(server, 7);
    await until(
      'the past has come',
      () =>
        [...keys, 'newer'].every((key) => followers[key].events.length > 0) &&
        cli.output.stdout.match(/MessagesAppended/g)?.length === 2,
    );
    await server.stop();
    server = await deployment.serve({ PORT, DATA: backup });
  });

  test.each([
    ['behind', 3],
    ['level', 3],
    ['ahead', 3],
    ['newer', 2],
    ['silent', 0],
  ])('the client of "%s" is told, and gets no event of the other history', async (name, count) => {
    expect(await followers[name].ended).toMatchObject({ code: 'history_changed', status: 409 });
    expect(followers[name].events).toHaveLength(count);
  });

  test('a client that has seen only what the backup has goes on', async () => {
    await until('the new event has come', () => followers.same.events.length === 3);
    expect(followers.same.events).toEqual(await server.api.session('same').all('log'));
    stop.abort();
    expect(await followers.same.ended).toBeUndefined();
  });

  test('`log --follow` says so and fails, also when it is started with the lost hash', async () => {
    expect(await cli.ended).toBe(4);
    expect(cli.output.stderr).toContain('backup is restored');
    const args = [
      'log',
      '--follow',
      '--session',
      'ahead',
      '--after',
      '2',
      '--after-hash',
      lost.hash,
    ];
    expect((await new Deployment({ URL: server.url }).run(args)).code).toBe(4);
  });

  test('with `hashInId`, Last-Event-ID is checked too', async () => {
    const [, kept, replacement] = await server.api.session('ahead').all('log');
    const resume = ({ revision, hash }) =>
      eventsAt(server.url, 'ahead', 'hashInId=true', { 'last-event-id': `${revision}:${hash}` });
    expect(await (await resume(lost)).json()).toMatchObject({ code: 'history_changed' });
    const reader = (await resume(kept)).body.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader.read()).value).toMatch(new RegExp(`^id: 2:${replacement.hash}\ndata: `));
    await reader.cancel();
  });
});

test.each([
  ['has no event there', () => undefined],
  ['has other events there', (other) => other.succeed('append --session s again')],
])('followers that stay connected are told when the log %s', async (_, writeAgain) => {
  const deployment = new Deployment();
  const backup = new Deployment();
  await deployment.succeed('append --session s kept');
  cpSync(deployment.folder, backup.folder, { recursive: true });
  await writeAgain(backup);
  await writeAgain(backup);
  const server = await deployment.spawnServer();
  await server.api.session('s').append([user('lost')]);
  const [client, raw] = [follow(server.url, 's'), await eventsAt(server.url, 's', 'after=2')];
  await until('the past has come', () => client.events.length === 3);

  const log = await connect(join(deployment.folder, 'events.db'));
  log.prepare('ATTACH ? AS backup').run(join(backup.folder, 'events.db'));
  log.exec(`PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE; DELETE FROM main.records;
    INSERT INTO main.records SELECT * FROM backup.records; COMMIT`);
  log.close();

  expect(await client.ended).toMatchObject({ code: 'history_changed' });
  expect(client.events).toHaveLength(3);
  const text = (await raw.text()).replace(/^:\n\n/gm, '');
  const [, id, data] = /^event: history_changed\nid: (.*)\ndata: (.*)\n\n$/.exec(text);
  expect(JSON.parse(data)).toMatchObject({ code: 'history_changed', status: 409 });
  expect((await eventsAt(server.url, 's', '', { 'last-event-id': id })).status).toBe(409);
});
