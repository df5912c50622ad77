import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterEach, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { quickFetch } from './quick-fetch.js';

let server;

afterEach(() => {
  server.close();
  server.closeAllConnections();
});

async function clientOf(answer, options = {}) {
  server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return new Anabranch({ url, fetch: quickFetch, retries: 0, ...options });
}

const message = { role: 'user', content: 'grüße 🌍' };
const append = (client) => client.session('s').append([message]);

async function echo(request, response) {
  const actor = Buffer.from(request.headers['anabranch-actor'] ?? '', 'latin1').toString();
  response.end(JSON.stringify({ actor, url: request.url, ...JSON.parse(await text(request)) }));
}

test('text beyond ASCII arrives as it was sent, in headers and in bodies', async () => {
  const client = await clientOf(echo, { actor: 'Zoë 李' });
  expect(await append(client)).toMatchObject({ actor: 'Zoë 李', messages: [message] });
});

test('a request has the User-Agent and Accept that `fetch` sends', async () => {
  const client = await clientOf(({ headers }, response) =>
    response.end(JSON.stringify({ agent: headers['user-agent'], accept: headers.accept })),
  );
  const fetched = await fetch(`http://127.0.0.1:${server.address().port}`);
  expect(JSON.stringify(await append(client))).toBe(await fetched.text());
});

test('a redirect is followed', async () => {
  const client = await clientOf((request, response) =>
    request.url === '/moved'
      ? echo(request, response)
      : response.writeHead(308, { location: '/moved' }).end(),
  );
  expect(await append(client)).toMatchObject({ url: '/moved', messages: [message] });
});

test('a write to a closed port is known not to be stored', async () => {
  const client = await clientOf(echo);
  await once(server.close(), 'close');
  await expect(append(client)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('ECONNREFUSED'),
  });
});

test.each([
  ['never comes', () => undefined],
  ['stalls', (_, response) => response.write('{')],
  ['breaks off', (_, response) => response.write('{}', () => response.destroy())],
])('a write whose answer %s has an unknown outcome', async (_, answer) => {
  const client = await clientOf(answer, { timeoutMs: 200 });
  await expect(append(client)).rejects.toMatchObject({ code: 'outcome_unknown' });
});
