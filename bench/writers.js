// Measures the rate of 64 writers on SQLite, compared with that of a Nest route which stores nothing.

import assert from 'node:assert/strict';
import { Anabranch } from '#client';
import { onManyConnections } from './connection.js';
import { figure, interleaved, messageAt, printRow, range } from './measuring.js';
import { startBare, startInstance } from './servers.js';

const [WRITERS, REQUESTS, WARM_UPS, ROUNDS] = [64, 12_800, 2, 7];

const [bare, server] = [await startBare('nest.js'), await startInstance({})];
const client = new Anabranch({ url: server.url });
const message = messageAt(0);

const shared = await client.session('shared').open();
for (const writer of range(WRITERS)) await shared.fork(`writer-${writer}`);

const CASES = [
  ['Bare Nest and CommandBus route', bare, (writer) => [`own-${writer}`, 'main']],
  ['64 writers on 64 sessions', server, (writer) => [`own-${writer}`, 'main']],
  ['64 writers on 64 branches of one session', server, (writer) => ['shared', `writer-${writer}`]],
];

const rounds = CASES.map(([, target, placeOf]) => {
  const requests = range(WRITERS)
    .map(placeOf)
    .map(([key, branch]) => [
      `/v1/sessions/${key}/messages`,
      JSON.stringify({ branch, messages: [message] }),
    ]);
  return async () => {
    await onManyConnections(target, WRITERS, async (connection, writer) => {
      for (let sent = 0; sent < REQUESTS / WRITERS; sent++)
        await connection.call(...requests[writer]);
    });
    // Let the catalog catch up now, so that its work is not timed as part of the next case.
    if (target === server) assert.ok((await client.projections({ wait: 60 })).catalog.upToDate);
  };
});
await interleaved(WARM_UPS, rounds);
const times = await interleaved(ROUNDS, rounds);

for (const [, , placeOf] of CASES.slice(1)) {
  for (const [key, ref] of range(WRITERS).map(placeOf)) {
    const { messages } = await client.session(key).context({ ref });
    assert.deepEqual(messages, Array(((WARM_UPS + ROUNDS) * REQUESTS) / WRITERS).fill(message));
  }
}

printRow('Case', 'Requests a second', 'Of bare');
for (const [at, [name]] of CASES.entries())
  printRow(name, (1000 * REQUESTS) / times[at], `${figure((100 * times[0]) / times[at])}%`);
process.exit();
