import { beforeAll, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { user } from '../../support/messages.js';

let api;
beforeAll(async () => ({ api } = await new Deployment().serve()));

const keysOf = async (query) =>
  (await api.get(`/v1/sessions?${new URLSearchParams(query)}`)).items.map(({ key }) => key);

test.each([
  'agent:main:telegram:42',
  'a/../b?c#d%20e+f',
  "{tag} $x '; DROP TABLE records; --",
  '__proto__',
  '🌊'.repeat(1024),
])('the key %#, with odd characters, stays text', async (key) => {
  const session = api.session(key);
  await session.append([user('a')]);
  expect(await session.get('')).toMatchObject({ key });
  expect(await keysOf({ prefix: key })).toEqual([key]);
});

test.each(['a\nb', 'x'.repeat(1025)])('the key %#, which is not one, is refused', async (key) => {
  expect((await api.session(key).refusal('PUT', '')).code).toBe('invalid_request');
});

test('sessions are listed by prefix and label, in pages, as soon as they are written', async () => {
  await api.session('list:b').call('PUT', '', { labels: { team: 'red' }, title: 'B' });
  await api.session('list:a').call('PUT', '', { labels: ['urgent'] });
  await api.session('list:c').call('PUT', '', { labels: { team: 'blue' } });
  await api.session('lisu').call('PUT', '');
  expect(await keysOf({ prefix: 'list:' })).toEqual(['list:a', 'list:b', 'list:c']);
  expect(await keysOf({ label: 'team' })).toEqual(['list:b', 'list:c']);
  expect(await keysOf({ label: 'team=red' })).toEqual(['list:b']);

  const { next: cursor } = await api.get('/v1/sessions?prefix=list:&limit=2');
  expect(await keysOf({ prefix: 'list:', cursor })).toEqual(['list:c']);

  await api.session('list:b').call('PUT', '', { labels: ['urgent'], title: null });
  expect(await keysOf({ label: 'urgent' })).toEqual(['list:a', 'list:b']);
  expect(await keysOf({ label: 'team' })).toEqual(['list:c']);
  const { items } = await api.get('/v1/sessions?prefix=list:b');
  expect(items).toMatchObject([{ title: null, labels: ['urgent'], revision: 1 }]);
});

test("a session's format is the default for its appends", async () => {
  const session = api.session();
  await session.call('PUT', '', { format: 'anthropic' });
  const use = { role: 'assistant', content: [{ type: 'tool_use', id: 't', name: 'ls' }] };
  await session.append([user('a'), use]);
  expect((await session.get('context')).openToolCalls).toMatchObject([{ id: 't', name: 'ls' }]);
});

test('deleting leaves who did it and nothing else, and revisions do not restart', async () => {
  const session = api.session('doomed');
  await session.keyed('k').append([user('old')]);
  await session.post('checkpoints/c');
  expect(await session.as('ada').call('DELETE', '')).toEqual({ revision: 3 });

  expect((await session.refusal('GET', 'context')).code).toBe('session_not_found');
  expect(await keysOf({ prefix: 'doomed' })).toEqual([]);
  expect(await session.all('log')).toMatchObject([
    { type: 'SessionDeleted', actor: { id: 'ada' } },
  ]);

  expect(await session.keyed('k').append([user('new')])).toMatchObject({ revision: 5, head: 'e1' });
  expect(await session.contents()).toEqual(['new']);
  expect(await session.all('checkpoints')).toEqual([]);
  expect(await session.get('verify')).toMatchObject({ ok: true, revision: 5 });
});
