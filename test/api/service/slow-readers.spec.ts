import { once } from 'node:events';
import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, range, user } from '../../support/messages.js';

const EXCHANGES = 24;
const CONVERTED = 'context?for=anthropic';

/** Starts a server with a session that is large to convert, and that no socket's buffers can hold. */
async function serving(settings) {
  const server = await new Deployment(settings).serve();
  const session = server.api.session();
  for (const at of range(EXCHANGES))
    await session.append([user(`p${at}`), assistant('word '.repeat(200_000))]);
  const urlOf = (path, { key } = session) => `${server.url}/v1/sessions/${key}/${path}`;
  return { server, urlOf };
}

/** Resolves when the answer has begun, and reads none of it. */
async function stalled(url) {
  const [response] = await once(get(url), 'response');
  return response.on('error', () => undefined);
}

const messagesAt = async (url) => (await (await fetch(url)).json()).messages;

let patient, hasty;
beforeAll(async () => {
  patient = await serving({ SLOW_READER_SECONDS: 600 });
  hasty = await serving({ SLOW_READER_SECONDS: 1 });
});

test.each([CONVERTED, 'export?format=claude-code'])(
  'while %s is unread, a large conversion waits and a small one does not',
  async (path) => {
    const { server, urlOf } = patient;
    const small = server.api.session();
    await small.append([user('a')]);
    const first = await stalled(urlOf(path));
    let hasBegun = false;
    const second = fetch(urlOf(CONVERTED)).finally(() => (hasBegun = true));

    expect(await messagesAt(urlOf(CONVERTED, small))).toHaveLength(1);
    // These reads take longer than the start of the second conversion would.
    for (let round = 0; round < 3; round++) await messagesAt(urlOf('context'));
    expect(hasBegun).toBe(false);
    first.destroy();
    expect((await (await second).json()).messages).toHaveLength(2 * EXCHANGES);
  },
);

test('a client that leaves while it waits, and a HEAD request, give up their turns', async () => {
  const url = patient.urlOf(CONVERTED);
  const first = await stalled(url);
  const leaving = get(url).on('error', () => undefined);
  await messagesAt(patient.urlOf('context'));
  leaving.destroy();
  await text(first);
  expect((await fetch(url, { method: 'HEAD' })).status).toBe(200);
  expect(await messagesAt(url)).toHaveLength(2 * EXCHANGES);
});

test('a reader that stalls is disconnected, and the next conversion goes ahead', async () => {
  const url = hasty.urlOf(CONVERTED);
  const first = await stalled(url);
  expect(await messagesAt(url)).toHaveLength(2 * EXCHANGES);
  await expect(text(first)).rejects.toThrow('aborted');
});

test('a reader of an answer that makes nobody wait may pause for longer', async () => {
  const paused = await stalled(hasty.urlOf('export'));
  // The second conversion begins only when the first has been disconnected, so the time limit has passed by then.
  await stalled(hasty.urlOf(CONVERTED));
  await messagesAt(hasty.urlOf(CONVERTED));
  expect(JSON.parse(await text(paused))).toHaveLength(2 * EXCHANGES);
});
