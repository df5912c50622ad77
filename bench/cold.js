// Times the first append to sessions of several sizes, on a server that was restarted and has not loaded them.
//
//   node bench/cold.js [share of the full size, such as 0.1]

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { Anabranch } from '#client';
import { onManyConnections } from './connection.js';
import { figure, median, printRow, range, shortMessageAt, timed } from './measuring.js';
import { SMALL_HEAP, startInstance } from './servers.js';

const [ROUNDS, WARM_UPS] = [7, 200];
const scaled = (thousands) => 1000 * Math.ceil(thousands * Number(process.argv[2] ?? 1));

const WARM_UP = { key: 'warm-up', messages: scaled(10), perAppend: 100 };
const SESSIONS = [
  { key: 'small', messages: 100, perAppend: 1 },
  { key: 'batches', messages: scaled(100), perAppend: 100 },
  { key: 'singly', messages: scaled(100), perAppend: 1 },
  { key: 'million', messages: scaled(1000), perAppend: 100 },
];

const server = await startInstance({}, SMALL_HEAP);
const client = new Anabranch({ url: server.url, timeoutMs: 600_000 });

for (const { key, messages, perAppend } of [WARM_UP, ...SESSIONS]) {
  await onManyConnections(server, messages / perAppend, (connection, append) => {
    const batch = range(perAppend).map((at) => shortMessageAt(append * perAppend + at));
    const body = JSON.stringify({ messages: batch });
    return connection.call(`/v1/sessions/${key}/messages`, body, randomUUID());
  });
}
assert.ok((await client.projections({ wait: 600 })).catalog.upToDate);

const append = ({ key }) => client.session(key).append([shortMessageAt(0)]);
const times = SESSIONS.map(() => []);
for (const round of range(ROUNDS)) {
  await server.end('SIGTERM');
  await server.start();
  for (let count = 0; count < WARM_UPS; count++) await append(WARM_UP);
  // The sessions take turns at being the first.
  for (const turn of range(SESSIONS.length)) {
    const at = (round + turn) % SESSIONS.length;
    const expected = `e${SESSIONS[at].messages + round + 1}`;
    times[at].push(
      await timed(async () => assert.equal((await append(SESSIONS[at])).head, expected)),
    );
  }
}

printRow(
  'First append to a cold session',
  'Median, ms',
  'Slowest, ms',
  'Times that at 100 (goal: 3)',
);
for (const [at, { messages, perAppend }] of SESSIONS.entries()) {
  const [own, small] = [median(times[at]), median(times[0])];
  const name = `${figure(messages)} messages, appended ${perAppend} at a time`;
  printRow(name, own, Math.max(...times[at]), own / small);
}
process.exit();
