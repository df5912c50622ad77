import { beforeAll, describe, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { assistant, calls, result, user } from '../../support/messages.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

describe('appending', () => {
  test('a first append creates the session, and numbers its entries', async () => {
    const session = api.session();
    expect(await session.append([user('a'), assistant('b')])).toMatchObject({
      revision: 1,
      branch: 'main',
      head: 'e2',
      version: 1,
      epoch: 0,
      entries: ['e1', 'e2'],
    });
    expect(await session.contents()).toEqual(['a', 'b']);
  });

  test('one message that does not fit refuses them all, and creates nothing', async () => {
    const session = api.session();
    const foreign = { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'ls' }] };
    const problem = await session.refusal('POST', 'messages', { messages: [user('a'), foreign] });
    expect(problem).toMatchObject({
      code: 'invalid_request',
      field: 'messages[1].content[0].type',
    });
    expect(problem.detail).toContain('seems to be anthropic');
    expect(await session.refusal('GET', '')).toMatchObject({ code: 'session_not_found' });
  });

  test('a message whose id is on the path is skipped, but not one that a restore left', async () => {
    const session = api.session();
    await session.append([user('a')], { meta: [{ id: 'one', source: 'telegram' }] });
    const again = await session.append([user('a'), user('b')], { meta: [{ id: 'one' }, null] });
    expect(again).toMatchObject({ entries: ['e2'], skipped: ['one'] });
    expect((await session.get('messages')).meta).toEqual([{ id: 'one', source: 'telegram' }, null]);

    await session.restore('e0');
    await session.append([user('c')], { meta: [{ id: 'one' }] });
    expect(await session.contents('id:one')).toEqual(['c']);
    await session.append([user('d')], { meta: [{ id: 42 }] });
    expect(await session.contents('id:42')).toEqual(['c', 'd']);
  });

  test('opaque messages are stored, and are in no context', async () => {
    const session = api.session();
    await session.append([user('a')]);
    await session.append([{ progress: 1 }, 7], { format: 'opaque' });
    expect(await session.contents()).toEqual(['a']);
    expect(await session.get('messages', { last: 2 })).toMatchObject({
      messages: [{ progress: 1 }, 7],
      entries: ['e2', 'e3'],
    });
    expect((await session.get('messages', { after: 'e2' })).messages).toEqual([7]);
  });

  test('replaceLast rewinds and appends in one command, and keeps the state', async () => {
    const session = api.session();
    await session.append([user('a'), assistant('draft')]);
    const { version, epoch } = await session.call('PATCH', 'state', { state: { model: 'm' } });
    const replacement = { messages: [assistant('final')], replaceLast: 1 };
    expect((await session.refusal('POST', 'messages', replacement)).detail).toContain('ifVersion');

    const answer = await session.post('messages', { ...replacement, ifVersion: version });
    expect(answer.epoch).toBeGreaterThan(epoch);
    expect(await session.get('context')).toMatchObject({
      state: { model: 'm' },
      messages: [user('a'), assistant('final')],
    });
    expect(await session.contents('e2')).toEqual(['a', 'draft']);
  });
});

describe('a context', () => {
  test('lists the open calls, of which a repeated id closes one at a time', async () => {
    const session = api.session();
    await session.append([user('go'), calls('a', 'b', 'a'), result('a')]);
    expect((await session.get('context')).openToolCalls.map(({ id }) => id)).toEqual(['b', 'a']);
    await session.append([user('never mind')]);
    expect((await session.get('context')).openToolCalls).toEqual([]);
  });

  test("counts tokens by the provider's usage, and estimates what follows", async () => {
    const session = api.session();
    const usage = { prompt_tokens: 500, completion_tokens: 20 };
    expect((await session.append([user('a'), assistant('b')], { usage })).tokens).toBe(520);
    expect((await session.append([user(' pad'.repeat(100))])).tokens).toBe(520 + 100 + 4);
    const later = { usage: { prompt_tokens: 630, completion_tokens: 10 }, seen: 1 };
    expect((await session.append([assistant('c')], later)).tokens).toBe(640);
  });

  test('gives only what has changed since a version', async () => {
    const session = api.session();
    await session.call('PUT', 'state', { state: { system: 'Be brief.' } });
    const { version: since } = await session.append([user('a'), assistant('b')]);
    await session.append([user('c')]);
    const grown = await session.get('context', { since });
    expect(grown).toMatchObject({ keep: 2, messages: [user('c')] });
    expect(grown).not.toHaveProperty('state');

    await session.restore('e2');
    await session.call('PATCH', 'state', { state: { system: null, model: 'm' } });
    await session.append([assistant('d')]);
    expect(await session.get('context', { since })).toMatchObject({
      keep: 1,
      messages: [assistant('d')],
      state: { model: 'm' },
    });
  });

  test("gives everything for a `since` that was another branch's version", async () => {
    const session = api.session();
    await session.append([user('a')]);
    const { version: since } = await session.fork('side', 'e0');
    expect(await session.get('context', { since })).toMatchObject({
      keep: 0,
      messages: [user('a')],
    });
  });
});

describe('an idempotency key', () => {
  const WRITES = [
    ['PUT', '', { title: 'a title' }],
    ['POST', 'messages', { messages: [user('b')] }],
    ['PATCH', 'state', { state: { model: 'm' } }],
    ['POST', 'checkpoints/c', { notes: { task: 't' } }],
    ['DELETE', 'checkpoints/old'],
    ['POST', 'branches', { name: 'new' }],
    ['PATCH', 'branches/side', { title: 't' }],
    ['POST', 'switch/side'],
    ['POST', 'switch/main'],
    ['POST', 'restore/e0'],
    ['POST', 'merges', { sources: ['side'], strategy: 'verbatim' }],
    ['POST', 'merges', { sources: ['side'], summary: 'mine' }],
    ['POST', 'import', [user('a'), user('z')]],
  ];

  test.each(WRITES.map((write) => [write.slice(0, 2).join(' '), write]))(
    'gives a retry of %s the first answer, whatever has happened since',
    async (_, write) => {
      const session = api.session();
      await session.append([user('a')]);
      await session.post('checkpoints/old');
      await session.fork('side');
      await session.append([assistant('aside')], { branch: 'side' });

      const first = await session.keyed('k').send(...write);
      expect(first.status).toBe(200);
      await session.restore('e0', { branch: 'main' });
      const { revision } = await session.append([user('later')], { branch: 'main' });
      expect((await session.keyed('k').send(...write)).text).toBe(first.text);
      expect((await session.get('')).revision).toBe(revision);
    },
  );

  test('refuses another request, ignores fences, and is not used up by a refusal', async () => {
    const session = api.session();
    const { version } = await session.append([user('a')]);
    const keyed = session.keyed('k');
    const messages = [user('b')];
    expect(await keyed.refusal('POST', 'messages', { messages, ifVersion: 0 })).toMatchObject({
      code: 'stale_write',
    });
    const first = await keyed.append(messages, { ifVersion: version });
    expect(await keyed.append(messages, { ifVersion: 0, seen: 2, meta: null })).toEqual(first);
    expect(await keyed.refusal('POST', 'messages', { messages: [user('c')] })).toMatchObject({
      status: 422,
      code: 'idempotency_mismatch',
    });
    expect(await session.contents()).toEqual(['a', 'b']);
  });
});
