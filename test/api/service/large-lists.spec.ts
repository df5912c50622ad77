import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { range, user } from '../../support/messages.js';

const TEXTS = range(6).map((at) => String(at).repeat(600_000));

let server;
beforeAll(async () => {
  server = await new Deployment().serve();
  const session = server.api.session('s');
  await session.append([user('task')]);
  for (const [at, text] of TEXTS.entries()) {
    await session.queue({ payload: text });
    await session.post(`checkpoints/c${at}`, { notes: { task: text } });
  }
});

test.each([
  ['/v1/sessions/s/effects', ({ payload }) => payload],
  ['/v1/sessions/s/checkpoints', ({ notes }) => notes.task],
  ['/v1/checkpoints', ({ notes }) => notes.task],
])('%s is streamed if its texts are large, and has them all', async (path, textOf) => {
  const response = await fetch(server.url + path);
  expect(response.headers.get('transfer-encoding')).toBe('chunked');
  const { items, next } = await response.json();
  expect([items.map(textOf).join() === TEXTS.join(), next]).toEqual([true, null]);
});
