// A refusal that is made before the body has been read must still reach a caller that is sending it.

import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { SECRET, token } from '../support/tokens.js';
import { until } from '../support/waiting.js';
import { writeThenRead } from '../support/write-then-read.js';

/** Past the limit of a request by more than the buffers of two sockets hold. */
const BYTES = 96 * 2 ** 20;
const SESSION = '/v1/sessions/s';

let server, authorization;
beforeAll(async () => {
  server = await new Deployment({ AUTH_SECRET: SECRET, LOG_LEVEL: 'info' }).serve();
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
