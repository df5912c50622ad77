import { once } from 'node:events';
import { request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { Deployment } from '../support/deployment.js';
import { esdbName, esdbUrl } from '../support/servers/esdb.js';
import { inCheckout } from '../support/folders.js';
import { range, user } from '../support/messages.js';
import { startProxy } from '../support/servers/network.js';
import { describeWithRedis, redisUrl } from '../support/servers/redis.js';
import { IS_SOAK } from '../support/random/soak.js';
import { until } from '../support/waiting.js';

/** The first lap fills caches and has code compiled, so the others are measured against its end. */
const LAPS = 4;
const ROUNDS_PER_LAP = 40;
const SAMPLES = 8;
/** Under 600 bytes for each request that is abandoned after the first lap. */
const MOST_BYTES_GAINED = 3_000_000;
/** One for each round would be over a hundred. */
const MOST_HANDLES_GAINED = 8;

const AT_FIRST_BYTES = async (sent) => {
  const [response] = await once(sent.end(), 'response');
  expect(response.statusCode).toBe(200);
  await once(
    response.on('error', () => undefined),
    'readable',
  );
};
const BEFORE_ANSWER = (sent) => once(sent.end(), 'finish');
const MID_UPLOAD = (sent) => new Promise((resolve) => sent.write('['.repeat(100_000), resolve));

/** Each is a request, and when its caller hangs up. Those that read every body are sent less often. */
const ROUND = [
  ['GET', 'export', AT_FIRST_BYTES],
  ['GET', 'export?format=anabranch', AT_FIRST_BYTES],
  ['GET', 'context', BEFORE_ANSWER],
  ...range(10).flatMap(() => [
    ['GET', 'events?after=90', AT_FIRST_BYTES],
    ['GET', 'events?after=90', BEFORE_ANSWER],
    ['POST', 'import', MID_UPLOAD],
    ['POST', 'messages', MID_UPLOAD],
  ]),
];

async function abandon({ url }, [method, path, untilHangingUp]) {
  const headers = method === 'POST' ? { 'content-type': 'application/json' } : {};
  const sent = request(`${url}/v1/sessions/s/${path}`, { method, headers, agent: false });
  await untilHangingUp(sent.on('error', () => undefined));
  sent.destroy();
}

/** The least of several samples, since a sweep or an abandoned read may still be under way. */
async function holdingsOf({ api, child, output }) {
  await until('every follower is forgotten', async () => (await api.metric('followers ')) === 0);
  const samples = [];
  while (samples.length < SAMPLES) {
    await sleep(300);
    output.stdout = '';
    child.kill('SIGUSR2');
    samples.push(JSON.parse(await until('it reports', () => /^.*\n/.exec(output.stdout)?.[0])));
  }
  const least = (what) => Math.min(...samples.map((sample) => sample[what]));
  return { bytes: least('bytes'), handles: least('handles'), files: least('files') };
}

async function expectNoGrowth(settings, reconnect = () => undefined) {
  const deployment = new Deployment({ ...settings, LOG_LEVEL: 'error' });
  deployment.node.push('--expose-gc', '--import');
  deployment.node.push(inCheckout('test/faults/processes/report-holdings.js'));
  const server = await deployment.spawnServer();
  const texts = range(100).map((at) => `${at}`.padEnd(12_000));
  for (const text of texts) await server.api.session('s').append([user(text)]);

  const laps = [];
  while (laps.length < LAPS) {
    for (let round = 0; round < ROUNDS_PER_LAP; round++) {
      await Promise.all(ROUND.map((one) => abandon(server, one)));
      await reconnect(server);
    }
    laps.push(await holdingsOf(server));
  }

  console.table(laps);
  const gained = (what) => laps.at(-1)[what] - laps[0][what];
  expect(gained('bytes')).toBeLessThan(MOST_BYTES_GAINED);
  expect(gained('handles')).toBeLessThan(MOST_HANDLES_GAINED);
  expect(gained('files')).toBeLessThan(MOST_HANDLES_GAINED);
  expect(await server.api.session('s').contents()).toEqual(texts);
  expect(server.output.stderr).toBe('');
  expect(await server.end('SIGTERM')).toBe(0);
}

(IS_SOAK ? describe : describe.skip)('heap and handles stay flat as callers hang up', () => {
  test('on SQLite', () => expectNoGrowth({}), 900_000);

  describeWithRedis(`on ${esdbName} with Redis`, () => {
    test('while the links to both are cut again and again', async () => {
      const proxies = [await startProxy(await esdbUrl()), await startProxy(await redisUrl())];
      const [ESDB_URL, REDIS_URL] = proxies.map(({ url }) => url);
      await expectNoGrowth({ ESDB_URL, REDIS_URL }, async ({ api, url }) => {
        const follower = await fetch(`${url}/v1/sessions/s/events?after=100`);
        for (const proxy of proxies) for (const mode of ['cut', 'pass']) proxy.set(mode);
        await until('it is ready', async () => (await api.send('GET', '/ready')).status === 200);
        await until('Redis is in use', () => api.metric('redis_up'));
        await follower.body.cancel();
      });
    }, 900_000);
  });
});
