// Digests, notes, compactions, merges and searches of sessions that are larger than the server's heap.

import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, calls, range, result, user } from '../../support/messages.js';

const MB = 1_000_000;

let api;
beforeAll(async () => {
  const variables = { NODE_OPTIONS: '--max-old-space-size=128' };
  ({ api } = await new Deployment().spawnServer({}, variables));
});

async function digestOf({ key }) {
  const { json } = await api.send('GET', `/v1/resume?maxTokens=2000&session=${key}`);
  return json.items[0].digest;
}

/** A session whose branch `side` is active, and has the task, these batches and an outcome. */
async function sessionWith(batches) {
  const session = api.session();
  await session.append([user('Hello.'), assistant('Hello.')]);
  await session.post('branches', { name: 'side', switch: true });
  await session.append([user('Find the leak.')]);
  for (const batch of batches) await session.append(batch());
  await session.append([assistant('The leak is in the pool.')]);
  return session;
}

function expectBothEnds(summary) {
  expect(summary).toContain('Find the leak.');
  expect(summary).toContain('The leak is in the pool.');
}

const merged = async (session) => (await session.merge(['side'], { branch: 'main' })).summary;

test('images are not kept, so every message is read', async () => {
  const url = `data:image/png;base64,${'A'.repeat(MB)}`;
  const image = { role: 'user', content: [{ type: 'image_url', image_url: { url } }] };
  const session = await sessionWith(range(15).map(() => () => range(10).map(() => image)));
  await session.post('checkpoints/c');

  const texts = [
    await digestOf(session),
    (await session.get('checkpoints/c/briefing')).text,
    await merged(session),
    (await session.compact({ keepTokens: 0 })).summary,
  ];
  for (const text of texts) {
    expect(text).toContain('Find the leak.');
    expect(text).not.toMatch(/unread|partly read/);
  }
});

test('of more text than the heap holds, both ends are read, and the summary counts the rest', async () => {
  const output = 'x'.repeat(3 * MB);
  const exchange = (at) => () => [calls(`c${at}`), { ...result(`c${at}`), content: output }];
  const session = await sessionWith(range(50).map(exchange));

  for (const text of [await digestOf(session), await merged(session)]) {
    expectBothEnds(text);
    expect(text).toMatch(/\d\d unread messages, \d partly read messages/);
    expect(text).not.toContain('without a result');
  }
});

test('the search index catches up with more text than the heap holds, if the text has few words', async () => {
  const exchange = (at) => () => [user('y'.repeat(3 * MB)), assistant(`Read part${at}.`)];
  const session = await sessionWith(range(50).map(exchange));
  const { items } = await session.get('search?q=part49');
  expect(items.map(({ snippet }) => snippet)).toEqual(['Read part49.']);
});

test('the count of unread messages is exact, and a later summary inherits it', async () => {
  // The limit of 20,000 is passed by less than one batch of 256.
  const unread = `${35_002 - 79 * 256} unread messages`;
  const turns = () => range(2500).flatMap(() => [user('Go on.'), assistant('Working.')]);
  const session = await sessionWith(range(7).map(() => turns));
  await session.post('switch/main');
  const { json } = await api.send('GET', `/v1/resume?session=${session.key}`);
  expect(json.items[0].unmergedWork).toContain('(35002 messages)');
  expect(json.items[0].unmergedWork).toContain(unread);

  const summary = await merged(session);
  expectBothEnds(summary);
  expect(summary).toContain('(35002 messages)');
  expect(summary).toContain(unread);

  await session.append([user('Thanks. '.repeat(3000))]);
  expect(await digestOf(session)).toContain(unread);
});

test('a message with too many keys is counted, and not parsed', async () => {
  const x = Object.fromEntries(range(150_000).map((at) => [`k${at}`, 0]));
  const session = await sessionWith([() => [{ ...user('Wide.'), x }]]);
  const summary = await merged(session);
  expectBothEnds(summary);
  expect(summary).toContain('1 unread message');
});
