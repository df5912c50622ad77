import { beforeAll, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { esdbUrl } from '../../support/servers/esdb.js';
import { user } from '../../support/messages.js';
import { startProxy } from '../../support/servers/network.js';
import { SECRET, token } from '../../support/tokens.js';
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

test('a token revoked during an outage is not let in, though metrics can still be read', async () => {
  proxy.set('pass');
  const cutOff = await deployment.serve({ AUTH_SECRET: SECRET });
  const direct = await deployment.serve({ AUTH_SECRET: SECRET, ESDB_URL: await esdbUrl() });
  const [leaked, root] = [await token({ jti: 'leaked' }), await token()];
  const minting = async () => (await cutOff.api.with(leaked).send('POST', '/v1/tokens')).status;
  expect(await minting()).toBe(200);

  proxy.set('cut');
  await direct.api.with(root).send('POST', '/v1/revocations', { id: 'leaked' });
  expect(await minting()).toBe(503);
  const headers = { authorization: `Bearer ${root}` };
  expect((await fetch(`${cutOff.url}/metrics`, { headers })).status).toBe(200);

  proxy.set('pass');
  await until('it is ready', () => isReady(cutOff));
  await until('it refuses the token', async () => (await minting()) === 401);
  await Promise.all([cutOff.stop(), direct.stop()]);
});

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
