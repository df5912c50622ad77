import { once } from 'node:events';
import { get } from 'node:http';
import { beforeAll, expect, test } from '@jest/globals';
import { Anabranch } from '#client';
import { Deployment } from '../../support/deployment.js';
import { range, user } from '../../support/messages.js';
import { until } from '../../support/waiting.js';

let deployment;
let writer;
let reader;
beforeAll(async () => {
  deployment = new Deployment({ SLOW_READER_SECONDS: 0.5 });
  [writer, reader] = await Promise.all([deployment.serve(), deployment.spawnServer()]);
});

async function started() {
  const session = writer.api.session();
  await session.append([user('a')]);
  return session;
}

async function open(server, { key }, headers = {}) {
  const [response] = await once(
    get(`${server.url}/v1/sessions/${key}/events`, { headers }),
    'response',
  );
  return response.on('error', () => undefined);
}

/** Collects in the background, until it is stopped. */
function follow(url, { key }, options) {
  const stop = new AbortController();
  const events = [];
  const ended = (async () => {
    const session = new Anabranch({ url }).session(key);
    for await (const event of session.events({ ...options, signal: stop.signal }))
      events.push(event);
  })();
  return {
    async after(count) {
      await Promise.race([ended, until(`${count} events have come`, () => events.length >= count)]);
      return events;
    },
    stop: () => (stop.abort(), ended),
  };
}

test("another instance's writes come as server-sent events, from Last-Event-ID on", async () => {
  const session = await started();
  const response = await open(reader, session, { 'last-event-id': '0' });
  expect(response.headers['content-type']).toBe('text/event-stream');
  let text = '';
  response.setEncoding('utf8').on('data', (part) => (text += part));
  await session.post('branches', { name: 'side', title: 'two\n\ndata: lines' });
  await until('the fork has come', () => text.includes('BranchForked') && text.endsWith('\n\n'));
  const frames = (await session.all('log'))
    .slice(1)
    .map((event) => `id: ${event.revision}\ndata: ${JSON.stringify(event)}\n\n`);
  expect(text.replace(/^:\n\n/gm, '')).toBe(frames.join(''));
  response.destroy();
  await until(
    'the follower is forgotten',
    async () => (await reader.api.metric('followers ')) === 0,
  );
  await until('it is logged', () => reader.output.stderr.includes('/v1/sessions/:key/events'));
});

test('the iterator gives each event once and in order, though its instance is killed', async () => {
  const session = await started();
  const doomed = await deployment.spawnServer();
  const following = follow([doomed.url, reader.url], session);
  await following.after(2);
  for (const at of range(300)) {
    await session.append([user(`${at}`)]);
    if (at === 100) doomed.child.kill('SIGKILL');
  }
  expect(await following.after(302)).toEqual(await session.all('log'));
  await following.stop();
});

test('filters apply, and a deletion and what follows it are events like any other', async () => {
  const session = await started();
  const following = follow(reader.url, session, { actor: 'ada', after: 0 });
  await session.as('ada').fork('side');
  await following.after(1);
  await session.as('ada').call('DELETE', '');
  await session.call('PUT', '');
  await session.as('ada').append([user('again')]);
  const types = (await following.after(3)).map(({ type }) => type);
  expect(types).toEqual(['BranchForked', 'SessionDeleted', 'MessagesAppended']);
  await following.stop();
});

test('a session that is not there, and a revision that has not happened, are refused', async () => {
  await expect(follow(reader.url, { key: 'nobody' }).after(1)).rejects.toMatchObject({
    code: 'session_not_found',
  });
  const ahead = follow(reader.url, await started(), { after: 2 });
  await expect(ahead.after(1)).rejects.toMatchObject({
    code: 'invalid_request',
    facts: { revision: 1 },
  });
});

test('a follower resumes with no query parameter that an earlier release would refuse', async () => {
  const session = await started();
  const [first] = await session.all('log');
  const sent = [];
  const client = new Anabranch({
    url: reader.url,
    fetch: (url, init) => {
      sent.push([new URL(url).search, init.headers['anabranch-after-hash']]);
      return fetch(url, init);
    },
  });
  const events = client.session(session.key).events({ after: 0, afterHash: first.hash });
  expect((await events.next()).value).toMatchObject({ revision: 1 });
  await events.return();
  expect(sent).toEqual([['?after=0', first.hash]]);
});

test('a reader that has stopped reading is dropped, and writers carry on', async () => {
  const session = await started();
  const stalled = (await open(reader, session)).pause();
  const dropped = () => reader.api.metric('followers_dropped_total');
  const before = await dropped();
  const large = range(2000).map(() => user(''));
  await until('it is dropped', async () => {
    await session.append(large);
    return (await dropped()) > before;
  });
  await new Promise((resolve) => stalled.on('close', resolve).resume());
  expect(stalled.complete).toBe(false);
});

test.each([
  ['a server', () => ({ URL: reader.url })],
  ['no server', () => ({})],
])('`log --follow` prints events as they happen, with %s', async (_, settings) => {
  const session = await started();
  const cli = await deployment.spawn(['log', '--follow', '--session', session.key], settings());
  await until('the past is printed', () => cli.output.stdout.includes('MessagesAppended'));
  await session.as('bo').fork('side');
  await until('the fork is printed', () => /bo +BranchForked +side/.test(cli.output.stdout));
  await cli.end('SIGINT');
  expect(cli.output.stderr).toBe('');
});

test('followers do not keep a server from stopping', async () => {
  const response = await open(reader, await started());
  const closed = once(response.resume(), 'end');
  expect(await reader.end('SIGTERM')).toBe(0);
  await closed;
});
