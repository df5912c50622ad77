import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { describeOnce, testOnce } from '../../support/jest/once.js';
import { range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

async function statusFor({ url }, headers) {
  const [response] = await once(request(`${url}/health`, { headers }).end(), 'response');
  return response.resume().statusCode;
}

describeOnce('settings are checked at start', () => {
  test.each([
    [{ HOST: '0.0.0.0' }, '--allow-unauthenticated'],
    [{ HOST: '0.0.0.0', ALLOW_UNAUTHENTICATED: 'false' }, '--allow-unauthenticated'],
    [{ ALLOW_UNAUTHENTICATED: 'no' }, 'true or false'],
    [{ ALLOWED_HOSTS: '*' }, 'ANABRANCH_ALLOWED_HOSTS'],
    [{ AUTH_SECRET: 's3cret' }, 'at least 32 bytes'],
    [{ AUTH_JWKS_URL: 'http://127.0.0.1:1/s3cret' }, 'ANABRANCH_AUTH_ISSUER'],
    [{ AUTH_ISSUER: 'me' }, 'ANABRANCH_AUTH_JWKS_URL or'],
    [{ ESDB_URL: 'http://admin:s3cret@127.0.0.1:1' }, 'ANABRANCH_ESDB_URL'],
    [{ REDIS_URL: 'redis//:s3cret@127.0.0.1:1' }, 'ANABRANCH_REDIS_URL'],
  ])('%j', async (settings, cause) => {
    const { code, stderr } = await new Deployment(settings).run(['serve', '--port', '0']);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    expect(stderr).not.toContain('s3cret');
  });
});

testOnce('it answers to the allowed host names, and to no others', async () => {
  const server = await new Deployment({ ALLOWED_HOSTS: 'a.example, Sessions.Example' }).serve();
  const origin = 'https://sessions.example';
  expect(await statusFor(server, { host: 'sessions.example', origin })).toBe(200);
  expect(await statusFor(server, { host: 'a.example:8443' })).toBe(200);
  expect(await statusFor(server, { host: 'a.example', origin })).toBe(403);
  expect(await statusFor(server, { host: 'b.sessions.example' })).toBe(403);
});

test('metrics count commands by outcome, and jobs', async () => {
  const { api } = await new Deployment().serve();
  const session = api.session();
  await session.append([user('a')]);
  await session.refusal('POST', 'messages', { messages: [user('b')], ifVersion: 0 });
  await session.merge(['main']);
  const appends = 'command_duration_seconds_count{command="AppendMessage",outcome=';
  expect(await api.metric(`${appends}"ok"`)).toBe(1);
  expect(await api.metric(`${appends}"stale_write"`)).toBe(1);
  expect(await api.metric('job_transitions_total{status="done"}')).toBe(1);
  expect(await api.metric('events_total')).toBe(4);
});

testOnce("each request is a JSON line with its id, and with nothing of the user's", async () => {
  const server = await new Deployment().spawnServer();
  const session = server.api.session('PRIVATE', { 'x-request-id': 'from-the-proxy' });
  await session.append([user('PRIVATE')]);
  const headers = { 'x-request-id': 'not "plain"' };
  const refused = await server.api.session('PRIVATE', headers).send('GET', 'context?ref=PRIVATE');
  await server.end('SIGTERM');

  const lines = server.output.stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ route }) => route?.startsWith('/v1'))).toMatchObject([
    {
      level: 'info',
      requestId: 'from-the-proxy',
      route: '/v1/sessions/:key/messages',
      status: 200,
    },
    { requestId: refused.headers.get('x-request-id'), status: 404, code: 'ref_not_found' },
  ]);
  expect(server.output.stderr).not.toMatch(/PRIVATE|plain/);
});

testOnce(
  'a log that nobody reads keeps a server neither from serving nor from stopping',
  async () => {
    const server = await new Deployment({ LOG_LEVEL: 'debug' }).spawnServer();
    server.child.stderr.pause();
    const headers = { 'x-request-id': 'x'.repeat(128) };
    for (let count = 0; count < 2000; count++) await statusFor(server, headers);
    server.child.kill('SIGTERM');
    expect(await once(server.child, 'exit')).toEqual([0, null]);
    server.child.stderr.resume();
  },
);

const BURST = 800;
const QUEUE_LIMIT = '/proc/sys/net/core/somaxconn';
const systemQueuesBurst = existsSync(QUEUE_LIMIT) && Number(readFileSync(QUEUE_LIMIT)) > BURST;

(systemQueuesBurst ? testOnce : testOnce.skip)(
  'a burst of connections waits for a server that is busy',
  async () => {
    const server = await new Deployment().spawnServer();
    const { hostname, port } = new URL(server.url);
    server.child.kill('SIGSTOP');
    const callers = range(BURST).map(() => connect(port, hostname).on('error', () => undefined));
    try {
      await until('all are connected', () =>
        callers.every(({ readyState }) => readyState === 'open'),
      );
    } finally {
      server.child.kill('SIGCONT');
      for (const caller of callers) caller.destroy();
    }
    expect(await statusFor(server)).toBe(200);
  },
);

test('a server that is told to stop is not ready, and finishes the write that it has begun', async () => {
  const deployment = new Deployment();
  const server = await deployment.spawnServer({ DRAIN_SECONDS: 15 });
  // It serves before it has reached Redis, and is only degraded until then.
  await until('it is ready', async () => (await server.api.get('/ready')).status === 'ok');
  const headers = { 'content-type': 'application/json', expect: '100-continue' };
  const slow = request(`${server.url}/v1/sessions/s/messages`, { method: 'POST', headers });
  await once(slow, 'continue');

  server.child.kill('SIGTERM');
  await until(
    'it is not ready',
    async () => (await server.api.send('GET', '/ready')).status === 503,
  );
  await until('it takes no new connection', () =>
    statusFor(server, { connection: 'close' }).then(
      () => false,
      () => true,
    ),
  );
  const [response] = await once(slow.end(JSON.stringify({ messages: [user('a')] })), 'response');
  expect(await json(response)).toMatchObject({ head: 'e1' });
  expect(await server.ended).toBe(0);
  expect(await (await deployment.serve()).api.session('s').contents()).toEqual(['a']);
});
