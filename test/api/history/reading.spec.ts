// The reads that are for showing a session to a person.

import { beforeAll, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { Deployment } from '../../support/deployment.js';
import { claude, jsonLines } from '../../support/log-lines.js';
import {
  assistant,
  call,
  calls,
  imagePart,
  range,
  result,
  text,
  turns,
  user,
} from '../../support/messages.js';

let api;
beforeAll(async () => {
  ({ api } = await new Deployment().serve());
});

const idsIn = ({ items }) => items.map(({ id }) => id);

test('a transcript is read from any position, and ends with its last page', async () => {
  const session = api.session();
  await session.append(turns(10));
  await session.fork('side', 'e4');
  expect(idsIn(await session.get('transcript', { limit: 2 }))).toEqual(['e9', 'e10']);
  expect(idsIn(await session.get('transcript', { start: 8, limit: 5 }))).toEqual(['e9', 'e10']);
  expect(await session.get('transcript', { start: 99, against: 'side' })).toMatchObject({
    length: 10,
    shared: { entry: 'e4', length: 4 },
    items: [],
  });
  expect((await session.get('transcript', { start: 2, limit: 1 })).items).toMatchObject([
    {
      id: 'e3',
      position: 2,
      previous: 'e2',
      messages: [{ role: 'user', parts: [text('m3')] }],
      cut: false,
    },
  ]);
});

test("it leaves out a log's bookkeeping and what its tool has rewound, and says what is compacted", async () => {
  const session = api.session();
  const lines = [
    claude.user('q1', null),
    claude.progress('p', 'q1'),
    claude.reply('a1', 'p'),
    claude.user('regretted', 'a1'),
    claude.reply('a2', 'regretted'),
    claude.user('q2', 'a1'),
    claude.reply('a3', 'q2'),
    claude.boundary('b', 'a3'),
    claude.summary('summary', 'b'),
    claude.reply('a4', 'summary'),
  ];
  await session.api.send('POST', `/v1/sessions/${session.key}/import`, jsonLines(lines), {
    'content-type': 'application/octet-stream',
  });
  const { items, shared } = await session.get('transcript', { against: 'e5' });
  expect(items.map(({ messages, compacted }) => [messages[0].parts[0].text, compacted])).toEqual([
    ['q1', true],
    ['a1', true],
    ['q2', true],
    ['a3', true],
    ['summary', false],
    ['a4', false],
  ]);
  expect([items[2].previous, shared]).toEqual(['e3', { entry: 'e3', length: 2 }]);
  expect((await session.get('graph')).nodes.filter(({ compacts }) => compacts)).toMatchObject([
    { id: 'e9' },
  ]);
});

test('a result names its call, also on another page and when ids repeat, and says whether it failed', async () => {
  const session = api.session();
  await session.append([
    calls('c'),
    result('c'),
    call('c', 'read', { limit: 'few', path: 'a.ts' }),
    result('c', 'Error: no such file'),
    result('stray'),
  ]);
  const partAt = async (start) =>
    (await session.get('transcript', { start, limit: 1 })).items[0].messages[0].parts[0];
  expect(await Promise.all([1, 3, 4].map(partAt))).toMatchObject([
    { call: { entry: 'e1', name: 'bash', gist: 'run c' }, failed: false },
    { call: { entry: 'e3', name: 'read', gist: 'a.ts' }, failed: true },
    { call: null },
  ]);
});

test('an item stays small however large its entry is, unless all is asked for', async () => {
  const session = api.session();
  const [long, image] = ['😀'.repeat(500_000), `data:image/png;base64,${'A'.repeat(1e6)}`];
  await session.append([
    user([imagePart(image), text(`.${long}`)]),
    user(range(5000).map(() => text('x'.repeat(900)))),
  ]);
  const { text: answer, json } = await session.send('GET', 'transcript');
  expect(answer.length).toBeLessThan(150_000);
  expect(json.items.map(({ cut }) => cut)).toEqual([true, true]);
  const [media, start] = json.items[0].messages[0].parts;
  expect([media.url, start.text.isWellFormed()]).toEqual([null, true]);
  const [whole] = (await session.get('transcript', { ref: 'e1', full: true })).items;
  expect(whole).toMatchObject({
    cut: false,
    messages: [{ parts: [{ url: image }, text(`.${long}`)] }],
  });
});

test('the plan of a restore writes nothing, and is what the restore then does', async () => {
  const session = api.session();
  await session.call('PATCH', 'state', { state: { grants: ['deploy'] } });
  await session.append([user('a')]);
  await session.fork('side');
  await session.append([assistant('b')], { branch: 'side' });
  await session.call('PATCH', 'state', { state: { grants: [] } });
  await session.append([assistant('c'), calls('open')]);
  const job = await session.merge(['side']);
  const [done, claimed, queued] = [
    await session.queue(),
    await session.queue(),
    await session.queue(),
  ];
  for (const step of [`${done}/claim`, `${done}/complete`, `${claimed}/claim`])
    await session.post(`effects/${step}`);

  const { revision } = await session.get('');
  const outcome = {
    cancelledEffects: [queued],
    claimedEffects: [claimed],
    completedEffects: [done],
    revivedGrants: ['deploy'],
  };
  expect(await session.get('restore/side')).toMatchObject({
    ...outcome,
    revision,
    entry: 'e3',
    leaves: 2,
    brings: 1,
    failedJobs: [job.id],
  });
  expect(
    await session.restore('side', { ifVersion: (await session.get('')).version }),
  ).toMatchObject(outcome);
  expect((await session.get(`jobs/${job.id}`)).status).toBe('failed');
});

test('a diff lists only the last entries, and a log only those after a revision', async () => {
  const session = api.session();
  await session.append(turns(6), { usage: { prompt_tokens: 9, completion_tokens: 2 } });
  await session.append([user('more')]);
  const { to } = await session.get('diff', { from: 'e2', to: 'main', last: 1 });
  expect(to).toMatchObject({ count: 5, entries: [{ id: 'e7' }], usage: { inputTokens: 9 } });
  expect(await session.all('log', { after: 0, limit: 1 })).toMatchObject([
    { revision: 1 },
    { revision: 2 },
  ]);
});

test('sessions are found by words of their keys, titles and labels, in either order and across pages', async () => {
  const keys = range(600).map((at) => `many:${String(at).padStart(3, '0')}`);
  await pLimit(64).map(keys, (key, at) =>
    api
      .session(key)
      .call('PUT', '', at % 290 === 5 ? { title: 'Über night', labels: { team: 'a"b' } } : {}),
  );
  await api.session('many:295').fork('side');
  const found = async (query) =>
    (await api.all('/v1/sessions', { limit: 2, ...query }))
      .map(({ key, branchCount }) => `${key} ${branchCount}`)
      .sort();
  for (const order of ['key', 'recent']) {
    expect(await found({ order, search: ' NIGHT über team=a"b' })).toEqual([
      'many:005 1',
      'many:295 2',
      'many:585 1',
    ]);
    expect(await found({ order, search: '5', prefix: 'many:2', label: 'team' })).toEqual([
      'many:295 2',
    ]);
    expect(await found({ order, search: 'night day' })).toEqual([]);
  }
  const recent = await api.all('/v1/sessions', { order: 'recent', prefix: 'many:', limit: 70 });
  const minutes = recent.map(({ activeAt }) => activeAt.slice(0, 16));
  expect([recent.map(({ key }) => key).sort(), minutes]).toEqual([
    keys,
    minutes.toSorted().reverse(),
  ]);
});
