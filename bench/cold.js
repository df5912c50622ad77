// Times the first command on a large session after a restart, compared with one plain read of its events.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { Database } from '#sqlite';
import { onManyConnections } from './connection.js';
import { median, messageAt, printRow, range, timed } from './measuring.js';
import { scratch, startInstance } from './servers.js';

const [MESSAGES, ROUNDS, PAGE] = [100_000, 5, 1000];

/** Reads each record of the large session, which is the first one stored, and parses its envelope. */
async function readRaw(folder) {
  const database = await Database.open(join(folder, 'events.db'), { synchronous: 'FULL' });
  const pageFrom = database.sql(
    'SELECT header, payload FROM records WHERE stream = 1 AND revision >= ? ORDER BY revision LIMIT ?',
  );
  let messages = 0;
  for (let first = 0, page; (page = pageFrom.all(first, PAGE)).length > 0; first += PAGE) {
    for (const { header } of page)
      messages += JSON.parse(header.slice(header.indexOf('\n'))).data.messages?.length ?? 0;
  }
  database.close();
  assert.ok(messages >= MESSAGES);
}

async function measure(perAppend) {
  const folder = join(scratch, `by-${perAppend}`);
  const server = await startInstance({ DATA: folder });
  const client = new Anabranch({ url: server.url });
  await onManyConnections(server, MESSAGES / perAppend, (connection) => {
    const body = JSON.stringify({ messages: range(perAppend).map(messageAt) });
    return connection.call('/v1/sessions/large/messages', body, randomUUID());
  });
  await client.projections({ wait: 60 });

  const [cold, raw, meanwhile] = [[], [], []];
  for (const round of range(ROUNDS)) {
    await server.end('SIGTERM');
    raw.push(await timed(() => readRaw(folder)));
    await server.start();
    const other = () => client.session('other').append([messageAt(round)]);
    await other();
    let isLoaded = false;
    const first = timed(async () => {
      const { head } = await client.session('large').append([messageAt(round)]);
      assert.equal(head, `e${MESSAGES + round + 1}`);
    }).finally(() => (isLoaded = true));
    while (!isLoaded) meanwhile.push(await timed(other));
    cold.push(await first);
  }
  await server.end();
  const [first, read] = [median(cold), median(raw)];
  printRow(perAppend, first, read, first / read, median(meanwhile), Math.max(...meanwhile));
}

printRow(
  'Messages in each append',
  'First append, ms',
  'Raw read, ms',
  'Ratio',
  "Another session's appends meanwhile: median, ms",
  'Slowest, ms',
);
for (const perAppend of [1, 100]) await measure(perAppend);
process.exit();
