import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import pLimit from 'p-limit';
import { Deployment } from '../../support/deployment.js';
import { pi } from '../../support/log-lines.js';
import { assistant, calls, range, user } from '../../support/messages.js';
import { describeWithRedis, startRedis } from '../../support/servers/redis.js';
import { until } from '../../support/waiting.js';
import { HITS, projected, redisIsUsed, windowsIn } from '../../support/windows.js';

/** A job that is left to a worker may be found by the reader's sweep, which would load the session. */
const GIVEN = { summary: 'A summary.' };

const textIn = (redis) =>
  windowsIn(redis)
    .map((key) => redis.cli('HGETALL', key))
    .join();

describeWithRedis.each([
  ['EventStoreDB', {}],
  ['SQLite', { ESDB_URL: '' }],
])('windows in Redis, with the log on %s', (_, logSettings) => {
  let redis;
  let deployment;
  let writer;
  let reader;
  beforeAll(async () => {
    redis = await startRedis();
    deployment = new Deployment({ ...logSettings, REDIS_URL: redis.url });
    [writer, reader] = await Promise.all([deployment.serve(), deployment.serve()]);
  });

  async function started(messages = [user('a')]) {
    await redisIsUsed(writer, reader);
    redis.cli('FLUSHALL');
    const session = writer.api.session();
    await projected(redis, await session.append(messages));
    return session;
  }

  /** Whether the other instance, which must give the same answer, gave it without loading the session. */
  async function isServedFromRedis(session, query = '', other = reader) {
    const hits = await other.api.metric(HITS);
    const { text } = await session.on(other.api).send('GET', `context${query}`);
    expect(text).toBe((await session.send('GET', `context${query}`)).text);
    return (await other.api.metric(HITS)) > hits;
  }

  test('an instance that never loaded a session serves each of its branches from there', async () => {
    const session = await started(range(300).map((at) => user(`${at}`)));
    await session.call('PATCH', 'state', { state: { model: 'first' } });
    for (const depth of [0, 63, 64, 65, 128]) await session.fork(`at-${depth}`, `e${depth}`);
    await session.append([{ hidden: 1 }], { branch: 'at-63', format: 'opaque' });
    await session.append([assistant('aside'), user('x'.repeat(2_000_000))], { branch: 'at-63' });
    await session.fork('twin');
    await session.call('PATCH', 'state', { state: { model: 'second' } });
    await session.merge(['at-63'], GIVEN);
    await session.merge(['main'], { branch: 'at-128', strategy: 'verbatim' });
    await session.append([calls('open')], { branch: 'at-65' });
    await projected(redis, await session.post('switch/twin'));

    expect(await isServedFromRedis(session)).toBe(true);
    for (const { name } of await session.all('branches')) {
      expect([name, await isServedFromRedis(session, `?ref=${name}`)]).toEqual([name, true]);
    }
  });

  test('a compacted context is served from there too', async () => {
    const orders = { role: 'system', content: 'Be brief.' };
    const session = await started([orders, ...range(100).map((at) => user(`${at}`))]);
    await session.fork('whole');
    for (const keepFrom of ['e32', 'e33', 'e70', 'e101']) {
      await session.compact({ keepFrom, ...GIVEN });
      await projected(redis, await session.append([user('next')]));
      expect([keepFrom, await isServedFromRedis(session)]).toEqual([keepFrom, true]);
    }
    await projected(redis, await session.compact({ messages: [user('All of it.')] }));
    for (const name of ['main', 'whole'])
      expect([name, await isServedFromRedis(session, `?ref=${name}`)]).toEqual([name, true]);
  });

  test("so is a tool's log, with its rewinds, compactions and models", async () => {
    const session = await started();
    const lines = range(70).map((at) => {
      const [id, parent] = [`m${at}`, `m${{ 21: 4, 31: 15, 32: 9, 50: 28, 66: 55 }[at] ?? at - 1}`];
      const kept = { summary: id, firstKeptEntryId: `m${at - 6}` };
      if (at === 58 || at === 40) return pi.line('compaction', id, parent, kept);
      return at % 2 ? pi.reply(id, parent, { model: `model-${at % 3}` }) : pi.user(id, parent);
    });
    await session.append(lines, { format: 'pi' });
    const names = [21, 22, 31, 32, 33, 41, 50, 59, 66, 69].map((at) => `m${at}`);
    for (const name of names) await projected(redis, await session.fork(name, `id:${name}`));
    for (const name of names)
      expect([name, await isServedFromRedis(session, `?ref=${name}`)]).toEqual([name, true]);
  });

  test('an edit changes the window of its own branch, and of no other', async () => {
    const session = await started();
    await session.append([pi.user('secret'), pi.reply('b', 'secret')], { format: 'pi' });
    await projected(redis, await session.fork('before'));
    const edit = pi.line('context_edit', 'm', 'b', { targetId: 'secret', replacement: null });
    await projected(redis, await session.append([edit], { format: 'pi' }));

    expect(await isServedFromRedis(session, '?ref=before')).toBe(true);
    expect(await isServedFromRedis(session)).toBe(true);
    expect((await session.on(reader.api).get('context')).entries).toEqual(['e1', 'e3']);
  });

  test('a branch whose compaction keeps over 1,000 messages is served from the log', async () => {
    const session = await started(range(1100).map((at) => user(`${at}`)));
    await projected(redis, await session.compact({ ...GIVEN, keepFrom: 'e50' }));
    expect(await isServedFromRedis(session)).toBe(false);
    expect((await session.on(reader.api).contents()).at(-1051)).toBe('49');
  });

  test('a fork copies no bodies, and a state that no branch has is dropped', async () => {
    const session = await started(range(500).map(() => user('x'.repeat(1000))));
    const [key] = windowsIn(redis);
    const bytes = () => redis.cli('HGETALL', key).length;
    const before = bytes();
    await projected(redis, await session.fork('side'));
    for (const at of range(20)) {
      await projected(
        redis,
        await session.call('PUT', 'state', { state: { system: `${at}`.repeat(500) } }),
      );
    }
    expect(bytes() - before).toBeLessThan(5000);
  });

  test('a window that lags serves only the branches that have not moved', async () => {
    const session = await started();
    await projected(redis, await session.fork('side'));
    const unaware = await deployment.serve({ REDIS_URL: '' });
    await session.on(unaware.api).append([user('b')], { branch: 'side' });
    await unaware.stop();
    expect(await isServedFromRedis(session, '?ref=main')).toBe(true);
    expect(await isServedFromRedis(session, '?ref=side')).toBe(false);
  });

  test.each([
    ['flushed', () => redis.cli('FLUSHALL')],
    ['lacks a body', ([key]) => redis.cli('HDEL', key, redis.cli('HKEYS', key).match(/^m:.*/m)[0])],
  ])('a window that is %s is a miss, after which it is whole again', async (_, damage) => {
    const session = await started();
    damage(windowsIn(redis));
    expect(await isServedFromRedis(session)).toBe(false);
    await until('it is whole', () =>
      windowsIn(redis).some((key) => /^m:/m.test(redis.cli('HKEYS', key))),
    );
    const newcomer = await deployment.serve();
    expect(await isServedFromRedis(session, '', newcomer)).toBe(true);
    await newcomer.stop();
  });

  test('a deletion also removes the window that an earlier release cached', async () => {
    const session = await started([user('EARLIER')]);
    const key = windowsIn(redis).find((one) => redis.cli('HGETALL', one).includes('EARLIER'));
    const earlier = key.replace(/:window:\d+:/, ':window:1:');
    redis.cli('RENAME', key, earlier);
    expect(windowsIn(redis)).toContain(earlier);
    await session.call('DELETE', '');
    await until('it is gone', () => !windowsIn(redis).includes(earlier));
  });

  test('Redis back from an old snapshot hides no write, and brings back nothing deleted', async () => {
    const doomed = await started([user('MARK')]);
    await doomed.call('PUT', '', { title: 'MARK' });
    const session = writer.api.session('rolled-back');
    await session.append([user('old')]);
    await writer.api.get('/v1/sessions');
    redis.cli('SAVE');
    await doomed.call('DELETE', '');
    await session.append([user('new')]);
    await session.post('checkpoints/new');
    await redis.server.end('SIGKILL');
    await redis.start();
    await redisIsUsed(writer, reader);

    expect((await doomed.on(reader.api).refusal('GET', 'context')).code).toBe('session_not_found');
    expect(await session.on(reader.api).contents()).toEqual(['old', 'new']);
    expect(await reader.api.all('/v1/checkpoints', { prefix: 'rolled' })).toHaveLength(1);
    await until('the deleted text is gone', () => !textIn(redis).includes('MARK'));
    expect(textIn(redis)).toContain('"old"');
  });

  test('a session that an instance without Redis deletes leaves Redis too, and its successor stays', async () => {
    const doomed = await started([user('MARK')]);
    const unaware = await deployment.serve({ REDIS_URL: '' });
    await doomed.on(unaware.api).call('DELETE', '');
    await unaware.stop();
    await until('the deleted text is gone', () => !textIn(redis).includes('MARK'));

    await projected(redis, await doomed.append([user('successor')]));
    for (const key of redis.keys('*:deletions:*')) redis.cli('DEL', key);
    await until('the deletions are repeated', () => redis.keys('*:deletions:*').length > 0);
    expect(await isServedFromRedis(doomed)).toBe(true);
  });

  test('a session that is deleted while Redis is frozen leaves it afterwards', async () => {
    const doomed = await started([user('MARK')]);
    redis.server.child.kill('SIGSTOP');
    await until('both instances have noticed', async () =>
      (await Promise.all([writer, reader].map(({ api }) => api.metric('redis_up')))).every(
        (up) => !up,
      ),
    );
    await doomed.call('DELETE', '');
    redis.server.child.kill('SIGCONT');
    await until('the deleted text is gone', () => !textIn(redis).includes('MARK'));
  });

  test("Redis holds nothing without an expiry, and an earlier release's catalog is given one", async () => {
    const session = await started();
    const earlier = windowsIn(redis)[0].replace(/window:.*/, '{catalog}:4');
    redis.cli('ZADD', earlier, '0', 'a title');
    const newcomer = await deployment.serve();
    await session.post('checkpoints/one');
    await newcomer.api.get('/v1/sessions');
    await until('it has an expiry', () => Number(redis.cli('TTL', earlier)) > 0);
    expect(redis.cli('ZRANGE', earlier, '0', '-1')).toBe('a title');
    expect(redis.keys('*').filter((key) => redis.cli('TTL', key) === '-1')).toEqual([]);
    await newcomer.stop();
  });

  test.each([
    [
      '20,000 entries',
      (session) => pLimit(1).map(range(4), () => session.append(range(5000).map(() => user('x')))),
    ],
    ['1,000 branches', (session) => pLimit(50).map(range(1000), (at) => session.fork(`f${at}`))],
  ])('a session that grows past %s leaves Redis, and is served from the log', async (_, grow) => {
    const session = await started([user('MARK')]);
    await grow(session);
    await until('its window is empty', () => !textIn(redis).includes('MARK'));
    await session.append([user('MARK')]);
    expect(await isServedFromRedis(session)).toBe(false);
    expect(textIn(redis).length).toBeLessThan(1000);
  });

  test('a session takes at most 64 MiB of Redis, and a context over 16 MiB is read from the log', async () => {
    const session = await started();
    const [key] = windowsIn(redis).filter((one) => redis.cli('HEXISTS', one, 'active') === '1');
    await session.fork('small');
    const large = () => session.append(range(10).map(() => user('x'.repeat(1_000_000))));
    const megabytes = () => Math.floor(Number(redis.cli('HGET', key, 'bytes')) / 2 ** 20);
    await large();
    await large();
    await session.fork('large');
    // A write that Redis is slow to take is dropped, so no single one is waited for.
    await until('the window is full', () => large().then(() => megabytes() >= 64));
    const { revision } = await large();
    await until('the window has caught up', async () => {
      await session.append([user('last')]);
      return parseInt(redis.cli('HGET', key, 'mark')) > revision;
    });
    expect(megabytes()).toBe(64);
    expect(Number(redis.cli('HLEN', key))).toBeLessThan(100);
    expect(await isServedFromRedis(session, '?ref=small')).toBe(true);
    expect(await isServedFromRedis(session, '?ref=large')).toBe(false);
  });

  test('a rebuild that would be too large for one write leaves no outdated branch behind', async () => {
    const session = await started();
    const unaware = await deployment.serve({ REDIS_URL: '' });
    for (const at of range(5)) {
      await session
        .on(unaware.api)
        .call('PUT', 'state', { state: { system: `${at}`.repeat(900_000) } });
      await session.on(unaware.api).fork(`f${at}`);
    }
    await unaware.stop();
    await projected(redis, await session.fork('last'));
    expect(textIn(redis).length).toBeLessThan(10_000);
    expect(await isServedFromRedis(session, '?ref=main')).toBe(false);
  });

  test.each([
    ['stopped', () => redis.server.end('SIGKILL'), () => redis.start()],
    ['frozen', () => redis.server.child.kill('SIGSTOP'), () => redis.server.child.kill('SIGCONT')],
    [
      'full',
      () => redis.cli('CONFIG', 'SET', 'maxmemory', '1'),
      () => redis.cli('CONFIG', 'SET', 'maxmemory', '0'),
    ],
  ])(
    'with Redis %s, everything works, and Redis is used again afterwards',
    async (_, fail, mend) => {
      const session = await started();
      const listed = async () =>
        (await reader.api.all('/v1/checkpoints', { prefix: session.key })).map(({ name }) => name);
      await fail();
      await session.append([user('b')]);
      await session.post('checkpoints/meanwhile');
      expect(await session.on(reader.api).contents()).toEqual(['a', 'b']);
      expect(await listed()).toEqual(['meanwhile']);
      expect((await reader.api.send('GET', '/ready')).status).toBe(200);

      await mend();
      expect(await isServedFromRedis(await started())).toBe(true);
    },
  );

  test('an idle window expires', async () => {
    const id = createHash('sha256').update('idle').digest('hex').slice(0, 32);
    // A command does without a Redis that is slow to connect.
    const window = await until('a command has written the window', async () => {
      await deployment.run(['append', 'a', '--session', 'idle'], {
        settings: { WINDOW_IDLE_SECONDS: 5000 },
      });
      return windowsIn(redis).find((key) => key.includes(id));
    });
    expect(Math.ceil(Number(redis.cli('TTL', window)) / 1000)).toBe(5);
  });
});
