// Measures the space that one separately appended 1 kB message takes in each store and in an instance's memory.

import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EventStoreDBClient } from '@eventstore/db-client';
import { Anabranch } from '#client';
import { needed, scratch, startInstance, startRedis } from './servers.js';

const SESSIONS = 50;
const MESSAGES = 400;

const esdbUrl = needed(
  'ANABRANCH_TEST_ESDB_URL',
  'the URL of a real EventStoreDB that nothing else is using',
);
const redis = await startRedis();
const data = join(scratch, 'sizing');
const { url } = await startInstance({
  DATA: data,
  ESDB_URL: esdbUrl,
  ESDB_NAMESPACE: randomUUID(),
  REDIS_URL: redis.url,
});
const client = new Anabranch({ url, actor: 'explorer-1' });
const bare = EventStoreDBClient.connectionString(esdbUrl.replace(/^kurrentdb/, 'esdb'));

async function logBytes() {
  const [{ event }] = await bare
    .readAll({ direction: 'backwards', fromPosition: 'end', maxCount: 1 })
    .toArray();
  return Number(event.position.commit);
}

async function residentMegabytes() {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Math.round(/^process_resident_memory_bytes (\d+)/m.exec(metrics)[1] / 1e6);
}

function redisBytes(pattern) {
  const cli = (...args) =>
    execFileSync('redis-cli', ['-u', redis.url, ...args], { encoding: 'utf8' }).trim();
  const keys = cli('KEYS', pattern).split('\n');
  return keys.reduce((sum, key) => sum + Number(cli('MEMORY', 'USAGE', key, 'SAMPLES', '0')), 0);
}

/** Leaves out the write-ahead log, which has a fixed limit and holds only the last few megabytes of changes. */
const catalogBytes = () =>
  statSync(
    join(
      data,
      readdirSync(data).find((name) => /^catalog-.*\.db$/.test(name)),
    ),
  ).size;

const [logBefore, memoryBefore] = [await logBytes(), await residentMegabytes()];
for (let count = 0; count < SESSIONS; count++) {
  const session = client.session(`session-${count}`);
  for (let at = 0; at < MESSAGES; at++) {
    await session.append([{ role: 'user', content: randomBytes(486).toString('hex') }]);
  }
}
await client.projections({ wait: 600 });

const each = (bytes) => Math.round(bytes / (SESSIONS * MESSAGES));
console.log(
  `Bytes for each of ${SESSIONS * MESSAGES} messages of 1,000 bytes, in ${SESSIONS} sessions`,
);
console.table({
  "EventStoreDB's log": each((await logBytes()) - logBefore),
  'Redis, windows': each(redisBytes('*:window:*')),
  "The instance's catalog": each(catalogBytes()),
});
console.log(`The instance grew from ${memoryBefore} MB to ${await residentMegabytes()} MB.`);
process.exit();
