import { beforeAll, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { esdbUrl } from '../../support/servers/esdb.js';
import { user } from '../../support/messages.js';
import { startProxy } from '../../support/servers/network.js';
import { until } from '../../support/waiting.js';

let proxy;
let deployment;
let server;
beforeAll(async () => {
  proxy = await startProxy(await esdbUrl());
  deployment = new Deployment({ ESDB_URL: proxy.url.replace(/^esdb/, 'kurrentdb') });
  server = await deployment.serve();
});

const isReady = async ({ api }) => (await api.send('GET', '/ready')).status === 200;

async function started() {
  proxy.set('pass');
  await until('it is ready', () => isReady(server));
  const session = server.api.session();
  await session.append([user('a')]);
  return session;
}

test.each(['cut', 'freeze'])(
  'after a %s, requests get 503, and it recovers by itself',
  async (fault) => {
    const session = await started();
    const events = new Anabranch({ url: server.url }).session(session.key).events({ after: 0 });
    await events.next();

    proxy.set(fault);
    const write = ['POST', 'messages', { messages: [user('b')] }];
    const answers = await Promise.all([
      session.keyed('k').send(...write),
      session.send('GET', 'context'),
      server.api.send('GET', '/v1/sessions'),
      server.api.send('GET', '/ready'),
      server.api.send('GET', '/health'),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 503, 200]);
    expect((await session.refusal('POST', 'messages', { messages: [user('never')] })).code).toBe(
      'unavailable',
    );

    proxy.set('pass');
    await until('it is ready', () => isReady(server));
    await session.keyed('k').call(...write);
    expect(await session.contents()).toEqual(['a', 'b']);
    expect((await events.next()).value.revision).toBe(2);
    await events.return();
  },
);

test('a write whose answer is lost says so, and its retry finds it stored', async () => {
  const session = await started();
  const direct = await deployment.serve({ ESDB_URL: await esdbUrl() });
  proxy.set('lose answers');
  const write = ['POST', 'messages', { messages: [user('b')] }];
  const { code } = await session.keyed('k').refusal(...write);
  // A sweep can meet the fault first, and then the write is never sent.
  const stored = await session.on(direct.api).contents();
  expect(code === 'outcome_unknown' || (code === 'unavailable' && stored.length === 1)).toBe(true);

  proxy.set('pass');
  await until('it is ready', () => isReady(server));
  expect((await session.keyed('k').call(...write)).head).toBe('e2');
  expect(await session.on(direct.api).contents()).toEqual(['a', 'b']);
});

test('a server starts without its store, and is ready once that is there', async () => {
  proxy.set('cut');
  const early = await deployment.serve();
  expect(await isReady(early)).toBe(false);
  proxy.set('pass');
  await until('it is ready', () => isReady(early));
  expect((await early.api.session().append([user('a')])).head).toBe('e1');
});
