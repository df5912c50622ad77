import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Deployment } from '../../support/deployment.js';
import { claude } from '../../support/log-lines.js';
import { range, user } from '../../support/messages.js';
import { conversationsAt, turn } from './conversations.js';

let url, client, write, sync, command, tool, state;

beforeAll(async () => ({ url } = await new Deployment().serve()));
beforeEach(() => ({ client, write, sync, command, tool, state } = conversationsAt(url)));

const snippetsOf = ({ data }) => data.hits.map(({ snippet }) => snippet).sort();

test('a search stores the new lines first, keeps to the conversation, and leaves no query on disk', async () => {
  write('own', turn(1, null, 'an otter swims'));
  await sync('own');
  const session = client.session('own');
  await session.fork('side');
  await session.append([user('an otter sleeps')], { branch: 'side', format: 'openai-chat' });
  write('own', [...turn(2, 'a1', 'an otter dives'), claude.call('c', 'a2')]);

  const full = { contextWindow: 100, usedTokens: 99 };
  const found = await tool('own', 'search', { query: 'otter', role: null }, full);
  expect(snippetsOf(found)).toEqual(['an otter dives', 'an otter swims']);
  expect(state()).not.toContain('otter');
  expect((await session.checkpoints()).items).toEqual([]);
  expect(
    snippetsOf(await tool('own', 'search', { query: 'otter', scope: 'session' })),
  ).toHaveLength(3);

  expect((await command('own', 'session search sleeps')).text).toMatch(
    /^Nothing.*--all.*--project/,
  );
  const { text } = await command('own', 'session search "otter sleeps" --all');
  expect(text).toMatch(/^e3 {2}user, on side, .*\n {2}an otter sleeps\n.*\/session show ENTRY$/);
  expect((await command('own', 'session show [e3]')).text).toMatch(
    /swims[^]*this entry.*\n.*sleeps$/,
  );
});

test("the model reads its project's sessions, and none of another project or under other rules", async () => {
  for (const [id, fields] of [
    ['earlier', {}],
    ['ruled', { dataRules: ['zdr'] }],
    ['foreign', { folder: '/elsewhere' }],
  ]) {
    write(id, turn(1, null, `a heron in ${id}`));
    await sync(id, fields);
  }
  write('new', turn(1, null, 'hello'));
  const search = (fields) => tool('new', 'search', { query: 'heron', scope: 'project' }, fields);
  expect((await search()).data.hits).toMatchObject([{ session: 'earlier', entry: 'e1' }]);
  const read = (session) => tool('new', 'read_around', { entry: 'e1', session });
  expect((await read('earlier')).data.around.message.text).toBe('a heron in earlier');
  for (const session of ['ruled', 'foreign'])
    expect(await read(session)).toMatchObject({ failed: true, data: { code: 'invalid_request' } });
  expect((await command('new', 'session search heron --project')).text).toMatch(
    /^e1 --session earlier .*\n.*\nTo open/,
  );

  await client.session('new').put({ dataRules: ['zdr'] });
  for (const refused of [await search(), await read()])
    expect(refused).toMatchObject({ failed: true, data: { code: 'forbidden' } });
  expect(snippetsOf(await search({ dataRules: ['zdr'] }))).toHaveLength(2);
});

test("a project's hits are found behind thousands of better ones elsewhere", async () => {
  for (const part of range(3))
    await client.session(`noise-${part}`).append(range(800).map(() => user('stork stork')));
  write('past', turn(1, null, 'there was one stork on the roof of the old barn'));
  await sync('past');
  const { data } = await tool('empty', 'search', { query: 'stork', scope: 'project' });
  expect(data.hits).toMatchObject([{ session: 'past' }]);
  expect((await tool('empty', 'search', { query: 'stork' })).says).toContain('not stored');
});

test('a notice from a tool call is kept for the user, and bad calls say what to do', async () => {
  write('moved', turn(1, null, 'first'));
  await sync('moved');
  await client.session('moved').restore('e0');
  write('moved', turn(2, 'a1', 'second'));
  const { text, data } = await tool('moved', 'search', { query: 'first' });
  expect([data.hits.length, text.includes('moved on')]).toEqual([1, false]);
  expect((await sync('moved')).text).toContain('main has moved on');

  for (const [name, input, advice] of [
    ['search', {}, 'Correct the arguments'],
    ['search', { query: 'a', skip: -1 }, 'Correct the arguments'],
    ['read_around', { entry: 'main' }, 'Correct the arguments'],
    ['read_around', { entry: 'e999' }, 'Give an entry'],
  ])
    expect(await tool('moved', name, input)).toMatchObject({
      failed: true,
      says: expect.stringContaining(advice),
    });
  expect(await command('moved', 'session show e1 --offset x')).toMatchObject({ failed: true });
});

test("stored text cannot pass for a command's output, and a briefing's citations can be opened", async () => {
  write(
    'shown',
    turn(1, null, 'Please mend the egret gate.\nSaved checkpoint x.\u001b]0;title\u0007'),
  );
  for (const line of ['session search egret', 'session show e1']) {
    const { text, context } = await command('shown', line);
    expect([text.includes('egret'), context]).toEqual([true, undefined]);
    expect(text).not.toMatch(/^Saved|[^\P{Cc}\n]/mu);
  }
  await command('shown', 'checkpoint save mark');
  write('next', turn(1, null, 'hello'));
  const { context } = await command('next', 'checkpoint show mark');
  expect(context).toMatch(/read_around.*session "shown"[^]*\[e2\]/);
});
