// Measures start-up time and memory with 10,000 sessions of 100 messages.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Anabranch } from '#client';
import { onManyConnections } from './connection.js';
import { figure, median, messageAt, range, sizeOfFolder, timed } from './measuring.js';
import { peakMegabytes, scratch, startInstance } from './servers.js';

const [SESSIONS, APPENDS, PER_APPEND, STARTS] = [10_000, 10, 10, 7];

const folder = join(scratch, 'full');
const full = await startInstance({ DATA: folder });
const empty = await startInstance({ DATA: join(scratch, 'empty') });
const client = new Anabranch({ url: full.url });

const filler = range(PER_APPEND - 1).map(messageAt);
const partOf = (session, part) => [{ ...messageAt(0), name: `${session}-${part}` }, ...filler];

await onManyConnections(full, SESSIONS, async (connection, session) => {
  for (const part of range(APPENDS)) {
    const body = JSON.stringify({ messages: partOf(session, part) });
    await connection.call(`/v1/sessions/${session}/messages`, body, randomUUID());
  }
});
await client.projections({ wait: 60 });

const starts = [[], []];
for (let round = 0; round < STARTS; round++) {
  for (const [at, server] of [empty, full].entries()) {
    await server.end('SIGTERM');
    starts[at].push(await timed(() => server.start()));
  }
}

const reading = await timed(async () => {
  for (const session of range(SESSIONS)) {
    const { messages } = await client.session(String(session)).context();
    assert.equal(messages.length, APPENDS * PER_APPEND);
    assert.equal(messages.at(-PER_APPEND).name, `${session}-${APPENDS - 1}`);
  }
});

const [whenEmpty, whenFull] = starts.map(median);
console.log(
  `With ${figure(SESSIONS)} sessions (${figure(sizeOfFolder(folder) / 1e9)} GB), the server is ready in ${figure(whenFull)} ms, and with none in ${figure(whenEmpty)} ms.`,
  `Reading every context in turn takes ${figure(reading / 1000)} s, and its memory peaks at ${figure(peakMegabytes(full.child))} MB.`,
);
process.exit();
