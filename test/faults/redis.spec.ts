import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { SqliteEventLog } from '#event-log';
import { sessionStream } from '#session-store';
import { parseRedisUrl, RedisLink, Windows } from '#projections';
import { storeOn } from '../support/decisions.js';
import { Deployment } from '../support/deployment.js';
import { diceFor } from '../support/random/dice.js';
import { range, user } from '../support/messages.js';
import { anyBranch, MOVES } from '../support/random/random-history.js';
import { describeWithRedis, startRedis } from '../support/servers/redis.js';
import { times } from '../support/random/soak.js';
import { until } from '../support/waiting.js';
import { startRepeatingProxy } from './processes/repeating-proxy.js';

describeWithRedis('whatever happens to Redis', () => {
  let redis;
  let proxy;
  let server;
  /** It has no Redis, so what it says comes from the log alone. */
  let witness;
  let log;
  let link;
  /** A server reads a window only until it has loaded the session. This never loads one. */
  let windows;
  beforeAll(async () => {
    redis = await startRedis();
    proxy = await startRepeatingProxy(redis.url);
    const deployment = new Deployment({ LOG_LEVEL: 'error' });
    [server, witness] = await Promise.all([
      deployment.spawnServer({ REDIS_URL: proxy.url }),
      deployment.serve(),
    ]);
    log = await SqliteEventLog.open(join(deployment.folder, 'events.db'));
    link = await RedisLink.open(parseRedisUrl(redis.url), () => undefined);
    windows = new Windows(storeOn(log), link, {
      identity: () => log.identity(),
      idleMs: 3_600_000,
      onRead: () => undefined,
    });
  });
  afterAll(async () => {
    link.close();
    await log.close();
  });

  const redisIsUsed = () =>
    until('Redis is in use', async () => link.isUp && (await server.api.metric('redis_up')));

  /** Gives how many of the session's branches Redis could serve by itself. */
  async function expectContextsOfLog({ key }) {
    const [disturbed, truth] = [server, witness].map(({ api }) => api.session(key));
    let served = 0;
    for (const { name } of await truth.all('branches')) {
      const context = await truth.get('context', { ref: name });
      const window = await windows.context(key, name);
      if (window) {
        served++;
        expect(context).toMatchObject({ ...window.facts });
        expect([window.revision, JSON.parse(window.state)]).toEqual([
          context.revision,
          context.state,
        ]);
        expect(window.bodies.map((body) => JSON.parse(body))).toEqual(context.messages);
      }
      expect(await disturbed.get('context', { ref: name })).toEqual(context);
    }
    return served;
  }

  test('flushed, evicted, rolled back or sent a script twice, it serves only what the log says', async () => {
    const { below, pick } = diceFor('redis');
    let [written, served, repeated] = [0, 0, 0];
    const append = (session, branch) =>
      session.append(
        range(1 + below(20)).map(() => user(`${written++}`)),
        { branch },
      );
    const changes = [
      ...Object.values(MOVES),
      ...range(3).map(() => append),
      (session, branch) =>
        session.call('PATCH', 'state', { branch, state: { model: `m${written++}` } }),
      (session, branch) => session.post(`checkpoints/c${written++}`, { branch }),
      async (session) => {
        await session.call('DELETE', '');
        await append(session);
      },
    ];
    const evict = (pattern) => redis.keys(pattern).forEach((key) => redis.cli('DEL', key));
    const repeat = async (words) => {
      const scripts = proxy.scriptsWith(words);
      for (const some of [scripts, scripts.slice(-8), scripts.slice(-4)]) {
        if (/^[$:]/.test(await proxy.deliver(pick(some) ?? ''))) repeated++;
      }
    };
    const faults = [
      () => redis.cli('FLUSHALL'),
      ({ key }) => evict(`*${sessionStream(key)}*`),
      () => evict('*:deletions:*'),
      ...range(3).map(
        () =>
          ({ key }) =>
            repeat(`{${sessionStream(key)}}`),
      ),
    ];

    for (const round of range(times(2, 40))) {
      const session = server.api.session(`random-${round}`);
      await redisIsUsed();
      await append(session);
      for (const step of range(30)) {
        if (step === 10) redis.cli('SAVE');
        if (step === 20) {
          await redis.server.end('SIGKILL');
          await redis.start();
          await redisIsUsed();
        }
        const branch = await anyBranch(session, below(100));
        await pick(changes)(session, branch, [below(10_000), below(10_000)]);
        await pick(faults)(session);
        served += await expectContextsOfLog(session);
      }
      await until('every branch is served from Redis again', async () => {
        await append(session);
        return (await expectContextsOfLog(session)) === (await session.all('branches')).length;
      });
    }
    expect(served).toBeGreaterThan(0);
    expect(repeated).toBeGreaterThan(0);
    expect(server.output.stderr).toBe('');
  });

  test.each([
    ['hang up', ['window', 'bodies']],
    ['stall', times(['window'], ['window', 'bodies'])],
  ])(
    'when a proxy will %s before an answer, nothing is missed or taken in twice',
    async (how, calls) => {
      const session = server.api.session();
      await session.append(range(20).map(() => user('x'.repeat(1000))));
      /** Each is what its request holds, how much of its answer arrives, and what causes it. */
      const causes = {
        window: ['MARK', 0, () => session.append([user('MARK')])],
        bodies: ['hmget', 10_000, () => expectContextsOfLog(session)],
      };
      for (const [words, afterBytes, cause] of calls.map((name) => causes[name])) {
        await redisIsUsed();
        let isLost = false;
        void proxy.loseAnswerTo(words, how, afterBytes).then(() => (isLost = true));
        await until('the answer is lost', () => cause().then(() => isLost));
        await expectContextsOfLog(session);
      }
    },
  );

  test('frozen, it is waited for by a few requests, and not by each', async () => {
    const session = server.api.session();
    await session.append([user('a')]);
    const timesAsked = () => proxy.timesHeard('hmget');

    const earlier = timesAsked();
    await until('a read asks Redis', () => session.contents().then(() => timesAsked() > earlier));
    const before = timesAsked();
    redis.server.child.kill('SIGSTOP');
    for (let reads = 0; reads < 50; reads++) expect(await session.contents()).toEqual(['a']);
    redis.server.child.kill('SIGCONT');
    expect(timesAsked() - before).toBeLessThan(5);
  });
});
