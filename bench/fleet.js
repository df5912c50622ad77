// One instance over HTTP beside the bare EventStoreDB client, on the same server, in one run.

import assert from 'node:assert/strict';
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { Agent, request } from 'node:http';
import { cpus } from 'node:os';
import { binaryEvent, EventStoreDBClient } from '@eventstore/db-client';
import { parseEsdbUrl } from '#event-log';
import { needed, startInstance, startRedis } from './servers.js';

const WRITERS = 64;
const ROUNDS = 5;
const ROUND_MS = 3000;
const WARM_UP_MS = 7000;
const CONTEXT_MESSAGES = 3000;

const esdbUrl = needed(
  'ANABRANCH_TEST_ESDB_URL',
  'the URL of a real EventStoreDB that may be filled with test data',
);
const namespace = `bench-${randomUUID()}`;
const settings = {
  ESDB_URL: esdbUrl,
  ESDB_NAMESPACE: namespace,
  REDIS_URL: (await startRedis()).url,
};
const instances = [
  await startInstance(settings),
  await startInstance(settings),
  await startInstance(settings),
];
const [first, second] = instances;

const bare = EventStoreDBClient.connectionString(esdbUrl.replace(/^kurrentdb/, 'esdb'));
// Credentials on the call are what select the classic path. An insecure server ignores them.
const credentials = parseEsdbUrl(esdbUrl).credentials ?? { username: 'none', password: 'none' };

const range = (count) => Array.from({ length: count }, (_, index) => index);
const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
const median = (values) => percentile(values, 0.5);
const message = JSON.stringify({ role: 'user', content: randomBytes(500).toString('hex') });
const agent = new Agent({ keepAlive: true });

/** Plain `node:http`, since the load shares its cores with the servers. */
function call({ url }, path, body) {
  const options = body
    ? { agent, method: 'POST', headers: { 'content-type': 'application/json' } }
    : { agent };
  return new Promise((resolve, reject) => {
    request(url + path, options, (response) => {
      const parts = [];
      response.on('data', (part) => parts.push(part));
      response.on('end', () => {
        const text = Buffer.concat(parts).toString();
        if (response.statusCode === 200) resolve(text);
        else reject(new Error(text));
      });
    })
      .on('error', reject)
      .end(body);
  });
}

const append = (instance, key) =>
  call(instance, `/v1/sessions/${key}/messages`, `{"messages":[${message}]}`);

async function metric(name, of = instances) {
  const lines = (await Promise.all(of.map((instance) => call(instance, '/metrics'))))
    .join('\n')
    .split('\n');
  return lines
    .filter((line) => line.startsWith(`anabranch_${name} `))
    .reduce((sum, line) => sum + Number(line.split(' ')[1]), 0);
}

function bareWriters() {
  const streams = range(WRITERS).map(() => ({
    name: `bare-${randomUUID()}`,
    revision: 'no_stream',
  }));
  return {
    async write(writer) {
      const stream = streams[writer];
      const event = binaryEvent({ type: 'Noted', data: Buffer.from(message) });
      const options = { credentials, expectedRevision: stream.revision };
      stream.revision = (
        await bare.appendToStream(stream.name, event, options)
      ).nextExpectedRevision;
    },
    stored: () => streams.reduce((sum, { revision }) => sum + Number(revision) + 1, 0),
  };
}

function httpWriters(sessions, used) {
  const keys = range(sessions).map(() => randomUUID());
  const countIn = async (key) =>
    JSON.parse(await call(first, `/v1/sessions/${key}/branches/main`)).messageCount;
  return {
    write: (writer) => append(instances[writer % used], keys[writer % sessions]),
    stored: async () => (await Promise.all(keys.map(countIn))).reduce((sum, count) => sum + count),
  };
}

/** Ends with the catalog up to date, so that its work is paid for in the round that caused it. */
async function round(writers, ms) {
  const latencies = [];
  const conflicts = await metric('append_conflicts_total');
  const began = performance.now();
  await Promise.all(
    range(WRITERS).map(async (writer) => {
      for (let now = began; now < began + ms;) {
        await writers.write(writer);
        latencies.push(-now + (now = performance.now()));
      }
    }),
  );
  const written = performance.now();
  await call(first, '/v1/projections?wait=600');
  const seconds = ((writers.projected ? performance.now() : written) - began) / 1000;
  const lost = (await metric('append_conflicts_total')) - conflicts;
  assert.equal(await writers.stored(), latencies.length);
  return { rate: latencies.length / seconds, latencies, conflicts: lost };
}

async function measureAppends() {
  const http = (sessions, used) => () => ({ ...httpWriters(sessions, used), projected: true });
  const cases = [
    { name: 'Bare client, 64 streams', writers: bareWriters },
    { name: 'One instance, 64 sessions', writers: http(WRITERS, 1), goal: '50%' },
    { name: 'One instance, one session', writers: http(1, 1), goal: '100%' },
    { name: 'Three instances, one session', writers: http(1, 3) },
  ].map((one) => ({ ...one, rounds: [] }));
  for (const { writers } of cases) await round(writers(), WARM_UP_MS);
  for (let count = 0; count < ROUNDS; count++) {
    for (const { writers, rounds } of cases) rounds.push(await round(writers(), ROUND_MS));
  }

  const rateOf = ({ rounds }) => median(rounds.map(({ rate }) => rate));
  const rows = cases.map((one) => {
    const rates = one.rounds.map(({ rate }) => Math.round(rate));
    const latencies = one.rounds.flatMap((each) => each.latencies);
    const conflicts = one.rounds.reduce((sum, each) => sum + each.conflicts, 0);
    const row = {
      'a second': `${Math.round(rateOf(one))} (${Math.min(...rates)} to ${Math.max(...rates)})`,
      'of bare': `${Math.round((100 * rateOf(one)) / rateOf(cases[0]))}%`,
      goal: one.goal ?? '',
      'p50 / p99 / max, ms': [0.5, 0.99, 1]
        .map((share) => Math.round(percentile(latencies, share)))
        .join(' / '),
      'conflicts per 1,000': Math.round((1000 * conflicts) / latencies.length),
    };
    return [one.name, row];
  });
  console.log(
    `Appends of 1 kB by ${WRITERS} writers: the median of ${ROUNDS} interleaved rounds of ${ROUND_MS / 1000} s`,
  );
  console.table(Object.fromEntries(rows));
}

async function measureContext() {
  const key = randomUUID();
  for (let count = 0; count < CONTEXT_MESSAGES; count++) await append(first, key);
  await call(first, '/v1/projections?wait=600');
  const stream = `${namespace}.session-${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
  const reads = {
    async events() {
      let appends = 0;
      for await (const { event } of bare.readStream(stream))
        appends += event.type === 'MessagesAppended';
      return appends;
    },
    context: async () =>
      JSON.parse(await call(second, `/v1/sessions/${key}/context`)).messages.length,
  };

  const [warmUp, timed] = [10, 31];
  const times = { events: [], context: [] };
  for (let count = 0; count < warmUp + timed; count++) {
    for (const [name, read] of Object.entries(reads)) {
      const began = performance.now();
      assert.equal(await read(), CONTEXT_MESSAGES);
      if (count >= warmUp) times[name].push(performance.now() - began);
    }
  }
  const hits = await metric('view_reads_total{view="window",result="hit"}', [second]);
  assert.equal(
    hits,
    warmUp + timed,
    'every read must come from Redis, with the session never loaded',
  );

  const [events, context] = [median(times.events), median(times.context)];
  console.log(
    `\nA context of ${CONTEXT_MESSAGES} messages: the median of ${timed} interleaved reads`,
  );
  console.log(`  Its events, by the bare client: ${events.toFixed(1)} ms`);
  console.log(
    `  Over HTTP and parsed, from an instance that never loaded it: ${context.toFixed(1)} ms`,
  );
  console.log(`  ${(events / context).toFixed(1)} times faster (goal: 3)`);
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}\n`);
await measureAppends();
await measureContext();
process.exit();
