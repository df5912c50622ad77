import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Anabranch, exact, exactMessages } from '#client';
import { Deployment } from '../../support/deployment.js';
import { scratchFolder } from '../../support/folders.js';
import { assistant, user } from '../../support/messages.js';
import { freePort } from '../../support/servers/network.js';
import { until } from '../../support/waiting.js';

let url;
let sessions = 0;
beforeAll(async () => ({ url } = await new Deployment().serve()));

const newSession = (options) => new Anabranch({ url, ...options }).session(`a/b ${sessions++}`);

describe('a branch handle', () => {
  test('forks, checkpoints, restores and merges', async () => {
    const main = await newSession({ actor: 'Zoë 🌊' }).open();
    await main.append([user('a')]);
    await main.checkpoint('start');
    const side = await main.fork('try/it');
    await side.append([assistant('b')]);
    await main.append([assistant('wrong')]);
    await main.restore('start');
    const job = await main.merge([side.name], { strategy: 'verbatim' });
    expect(job.requestedBy.id).toBe('Zoë 🌊');
    expect((await main.context()).messages).toEqual([user('a'), assistant('b')]);
  });

  test('can be repeated with its own key after a restart, and can fence by version', async () => {
    const session = newSession();
    const turn = async () =>
      (await session.open()).append([user('a')], { idempotencyKey: 'turn-1' });
    expect(await turn()).toEqual(await turn());
    const strict = (await session.open()).append([user('b')], { ifVersion: 0 });
    await expect(strict).rejects.toMatchObject({ code: 'stale_write' });
  });

  test('reads only what is new, and can fence a compaction by version', async () => {
    const main = await newSession().open();
    const { version } = await main.append([user('a'), assistant('b')]);
    await main.append([user('c')]);
    expect(await main.context({ since: version })).toMatchObject({
      keep: 2,
      messages: [user('c')],
    });
    const late = main.compact({ summary: 'So far.', ifVersion: version });
    await expect(late).rejects.toMatchObject({ code: 'stale_write' });
  });

  test('stays on its branch when somebody switches', async () => {
    const session = newSession();
    const main = await session.open();
    await session.fork('other', { switch: true });
    expect((await main.append([user('a')])).branch).toBe('main');
  });

  test("is refused after somebody else's rewind, until it has read the context", async () => {
    const session = newSession();
    const main = await session.open();
    await main.append([user('a')]);
    await session.restore('e0');
    await expect(main.append([user('b')])).rejects.toMatchObject({
      code: 'stale_write',
      facts: { head: 'e0' },
    });
    await main.context();
    expect((await main.append([user('b')])).parent).toBe('e0');
  });

  test('says what it had seen, and never replaces what it has not', async () => {
    const session = newSession();
    const main = await session.open();
    const { version } = await main.append([user('a')]);
    await session.append([user('unseen')]);
    await main.append([assistant('b')]);
    const { head } = await main.append([assistant('c')]);
    expect((await session.entry(head)).seen).toBe(version);
    await expect(main.append([], { replaceLast: 3 })).rejects.toMatchObject({
      code: 'stale_write',
    });
  });
});

const losing = (count) => async (to, init) => {
  const response = await fetch(to, init);
  if (init.method === 'GET' || count-- <= 0) return response;
  await response.text();
  throw new TypeError('fetch failed', { cause: { code: 'ECONNRESET' } });
};

describe('when answers are lost', () => {
  test('a write is retried, and takes effect once', async () => {
    const session = newSession({ fetch: losing(2) });
    expect((await session.append([user('a')])).entries).toEqual(['e1']);
    expect((await session.context()).messages).toHaveLength(1);
  });

  test('giving up says that the outcome is unknown, and how to settle it', async () => {
    const session = newSession({ fetch: losing(2), retries: 1 });
    const error = await session.append([user('a')]).catch((failure) => failure);
    expect(error.code).toBe('outcome_unknown');
    await session.append([user('a')], { idempotencyKey: error.facts.idempotencyKey });
    expect((await session.context()).messages).toHaveLength(1);
  });
});

describe('the file of an import', () => {
  const bytes = Buffer.from(JSON.stringify([user('a')]));
  const missing = () => createReadStream(join(scratchFolder(), 'missing.json'));

  test('that cannot be read is named as the cause, and is not tried again', async () => {
    let tries = 0;
    const session = newSession();
    await expect(session.import(() => (tries++, missing()))).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringMatching(/cannot be read .*ENOENT.*missing\.json/),
    });
    expect(tries).toBe(1);
    await expect(session.get()).rejects.toMatchObject({ code: 'session_not_found' });
  });

  test('that has gone since an answer was lost leaves the outcome unknown', async () => {
    const files = [missing, () => Readable.from([bytes])];
    const session = newSession({ fetch: losing(1) });
    await expect(session.import(() => files.pop()())).rejects.toMatchObject({
      code: 'outcome_unknown',
    });
    expect((await session.context()).messages).toEqual([user('a')]);
  });

  test('is not opened while no server answers', async () => {
    let opened = 0;
    const session = newSession({ url: `http://127.0.0.1:${await freePort()}`, retries: 1 });
    const importing = session.import(() => (opened++, Readable.from([bytes])));
    await expect(importing).rejects.toMatchObject({ code: 'unavailable' });
    expect(opened).toBe(0);
  });

  test('is closed, and read no further, once it has been refused', async () => {
    const endless = new Readable({ read: () => setTimeout(() => endless.push(bytes), 5) });
    await expect(newSession().import(() => endless, { colour: 'red' })).rejects.toMatchObject({
      code: 'invalid_request',
    });
    await until('the file is closed', () => endless.destroyed);
  });

  test.each([
    ['a path', 'messages.json'],
    ['an open stream', Readable.from([bytes])],
    ['a blob', new Blob([bytes])],
    ['a promise', Promise.resolve(bytes)],
    ['nothing', undefined],
  ])('is not %s, and the refusal says what it is', async (_, file) => {
    await expect(newSession().import(file)).rejects.toThrow('() => createReadStream(path)');
  });

  test('can be a list of messages', async () => {
    expect(await newSession().import([user('a')])).toMatchObject({ head: 'e1' });
  });
});

test('a timeout can be longer than any timer, but not zero', async () => {
  const late = async (to, init) => (await sleep(20), fetch(to, init));
  const session = newSession({ timeoutMs: Infinity, retries: 0, fetch: late });
  await session.import([user('a')]);
  const { bytes } = await session.exportFile();
  expect(await text(bytes)).toContain('"a"');
  for (const timeoutMs of [0, NaN]) expect(() => newSession({ timeoutMs })).toThrow('timeoutMs');
});

test('exact text goes in and comes out without being parsed', async () => {
  const text = '{"role":"user","content":"a","id":653247040368672768}';
  const session = newSession();
  await session.append([exact(text)]);
  expect(exactMessages(await session.context())).toEqual([{ text }]);
  expect(() => exact('1],"branch":"other","x":[2')).toThrow('one JSON value');
});

test('a name that a URL would resolve away never reaches its session', async () => {
  const session = newSession();
  await session.put();
  await expect(session.deleteCheckpoint('..')).rejects.toMatchObject({ code: 'invalid_request' });
  expect((await session.get()).revision).toBe(0);
});

test.each([undefined, null, NaN, { id: 7 }, Promise.resolve('a')])(
  '%p is no key, since all who passed it would share a session',
  async (key) => {
    await expect(new Anabranch({ url }).session(key).append([user('a')])).rejects.toMatchObject({
      code: 'invalid_request',
      message: expect.stringContaining('must be a string'),
    });
  },
);

test.each([42, 'undefined', new URL('urn:user:7')])('%p is a key, by its text', async (key) => {
  expect(await new Anabranch({ url }).session(key).put()).toMatchObject({ key: String(key) });
});
