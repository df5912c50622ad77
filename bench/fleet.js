// Compares Anabranch over HTTP with the bare EventStoreDB client, on the same server and in the same run.

import assert from 'node:assert/strict';
import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { cpus } from 'node:os';
import { binaryEvent, EventStoreDBClient } from '@eventstore/db-client';
import { parseEsdbUrl } from '#event-log';
import { Connection } from './connection.js';
import { median, percentile, range } from './measuring.js';
import { needed, startInstance, startRedis } from './servers.js';

const WRITERS = 64;
const ROUNDS = 7;
const ROUND_MS = 3000;
const WARM_UP_MS = 12_000;
const CONTEXT_MESSAGES = 3000;

const esdbUrl = needed(
  'ANABRANCH_TEST_ESDB_URL',
  'the URL of a real EventStoreDB that may be filled with test data',
);
const redis = await startRedis();
const namespace = `bench-${randomUUID()}`;
const start = (name) =>
  startInstance({ ESDB_URL: esdbUrl, ESDB_NAMESPACE: name, REDIS_URL: redis.url });
const alone = [await start(`${namespace}-alone`)];
const trio = [await start(namespace), await start(namespace), await start(namespace)];

const bare = EventStoreDBClient.connectionString(esdbUrl.replace(/^kurrentdb/, 'esdb'));
// Passing credentials makes the driver use its non-batched append call. An insecure server ignores them.
const credentials = parseEsdbUrl(esdbUrl).credentials ?? { username: 'none', password: 'none' };

const message = JSON.stringify({ role: 'user', content: randomBytes(500).toString('hex') });

const append = (connection, key) =>
  connection.call(`/v1/sessions/${key}/messages`, `{"messages":[${message}]}`);
const get = async ({ url }, path) => (await fetch(url + path)).text();
const catchUp = (instances) =>
  Promise.all(instances.map((instance) => get(instance, '/v1/projections?wait=200')));

async function metric(name, instances) {
  const texts = await Promise.all(instances.map((instance) => get(instance, '/metrics')));
  const lines = texts
    .join('\n')
    .split('\n')
    .filter((line) => line.startsWith(`anabranch_${name} `));
  return lines.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0);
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

function httpWriters(sessions, instances) {
  const keys = range(sessions).map(() => randomUUID());
  const connections = range(WRITERS).map(
    (writer) => new Connection(instances[writer % instances.length]),
  );
  const countIn = async (key) =>
    JSON.parse(await get(instances[0], `/v1/sessions/${key}/branches/main`)).messageCount;
  return {
    instances,
    write: (writer) => append(connections[writer], keys[writer % sessions]),
    async stored() {
      for (const connection of connections) connection.close();
      return (await Promise.all(keys.map(countIn))).reduce((sum, count) => sum + count);
    },
  };
}

/** Runs the writers for `ms`. The clock stops when every catalog is up to date, so the rate includes projecting. */
async function round({ write, stored, instances }, ms) {
  const conflictsSoFar = () => metric('append_conflicts_total', instances ?? []);
  const latencies = [];
  const before = await conflictsSoFar();
  const began = performance.now();
  await Promise.all(
    range(WRITERS).map(async (writer) => {
      while (performance.now() < began + ms) {
        const sent = performance.now();
        await write(writer);
        latencies.push(performance.now() - sent);
      }
    }),
  );
  if (instances) await catchUp(instances);
  const seconds = (performance.now() - began) / 1000;
  assert.equal(await stored(), latencies.length);
  return {
    rate: latencies.length / seconds,
    latencies,
    conflicts: (await conflictsSoFar()) - before,
  };
}

/** Pauses all other instances, which would otherwise spend CPU on skipping this namespace's events. */
async function runOnly(instances = []) {
  for (const instance of [...alone, ...trio])
    instance.signal(instances.includes(instance) ? 'SIGCONT' : 'SIGSTOP');
  if (instances.length > 0) await catchUp(instances);
}

async function measureAppends() {
  const http = (sessions, instances) => ({
    instances,
    writers: () => httpWriters(sessions, instances),
  });
  const cases = [
    { name: 'Bare client, 64 streams', writers: bareWriters },
    { name: 'One instance, 64 sessions', ...http(WRITERS, alone), goal: '50%' },
    { name: 'One instance, one session', ...http(1, alone), goal: '100%' },
    { name: 'Three instances, one session', ...http(1, trio) },
  ].map((one) => ({ ...one, rounds: [] }));
  for (let count = 0; count <= ROUNDS; count++) {
    for (const { instances, writers, rounds } of cases) {
      await runOnly(instances);
      if (count === 0) await round(writers(), WARM_UP_MS);
      else rounds.push(await round(writers(), ROUND_MS));
    }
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
  const [first, second] = trio;
  await runOnly([first, second]);
  const [writer, reader] = [new Connection(first), new Connection(second)];
  for (let count = 0; count < CONTEXT_MESSAGES; count++) await append(writer, key);
  await catchUp(trio);
  const stream = `${namespace}.session-${createHash('sha256').update(key).digest('hex').slice(0, 32)}`;
  const reads = {
    async events() {
      let appends = 0;
      for await (const { event } of bare.readStream(stream))
        appends += event.type === 'MessagesAppended';
      return appends;
    },
    context: async () =>
      JSON.parse(await reader.call(`/v1/sessions/${key}/context`)).messages.length,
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
