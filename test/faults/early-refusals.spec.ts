// A refusal that is made before the body has been read must still reach a caller that is sending it.

import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { user } from '../support/messages.js';
import { SECRET, token } from '../support/tokens.js';
import { until } from '../support/waiting.js';
import { writeThenRead } from './processes/write-then-read.js';

/** Past the limit of a request by more than the buffers of two sockets hold. */
const BYTES = 96 * 2 ** 20;
const SESSION = '/v1/sessions/s';

let server, authorization;
beforeAll(async () => {
  server = await new Deployment({ AUTH_SECRET: SECRET, LOG_LEVEL: 'info' }).spawnServer();
  authorization = `Bearer ${await token()}`;
});

test.each([
  ['its stated length', 'too_large', `${SESSION}/messages`, {}],
  ['its length so far', 'too_large', `${SESSION}/messages`, { inChunks: true }],
  ['its length, over MCP', 'too_large', '/mcp', {}],
  ['its token', 'unauthenticated', `${SESSION}/import`, { headers: { authorization: 'none' } }],
  ['its origin', 'forbidden', `${SESSION}/import`, { headers: { origin: 'http://other.test' } }],
  ['its path', 'invalid_request', '/v1/sessions/%zz/import', {}],
  ['a parameter', 'invalid_request', `${SESSION}/import?colour=red`, {}],
])('a caller that reads only once it has written is told of %s', async (_, code, path, how) => {
  const headers = { authorization, ...how.headers };
  expect(await writeThenRead(server.url, path, BYTES, { ...how, headers })).toMatchObject({ code });
});

test('a caller that stops sending at the refusal is logged with it', async () => {
  const sending = request(`${server.url}${SESSION}/messages`, {
    method: 'POST',
    headers: { authorization, 'content-length': BYTES, 'x-request-id': 'stopped' },
  });
  sending.on('error', () => undefined).flushHeaders();
  const [answer] = await once(sending, 'response');
  expect(await json(answer)).toMatchObject({ code: 'too_large' });
  sending.destroy();

  const line = await until('the request is logged', () =>
    server.output.stderr.split('\n').find((each) => each.includes('"stopped"')),
  );
  expect(JSON.parse(line)).toMatchObject({ status: 413 });
});

test('a server that stops hangs up on a refused body, while it still waits for one that it wants', async () => {
  const stopping = await new Deployment().spawnServer();
  const headers = { 'content-type': 'application/json', expect: '100-continue' };
  const wanted = request(`${stopping.url}${SESSION}/messages`, { method: 'POST', headers });
  await once(wanted, 'continue');
  const { hostname, port, host } = new URL(stopping.url);
  const refused = connect(port, hostname);
  refused.write(
    `POST ${SESSION}/messages HTTP/1.1\r\nhost: ${host}\r\ncontent-length: ${BYTES}\r\n\r\n`,
  );
  expect(String(await once(refused, 'data'))).toContain('413');

  stopping.child.kill('SIGTERM');
  refused.resume().once('close', () => wanted.end(JSON.stringify({ messages: [user('a')] })));
  const [answer] = await once(wanted, 'response');
  expect(await json(answer)).toMatchObject({ head: 'e1' });
  expect(await stopping.ended).toBe(0);
});
