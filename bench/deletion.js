// Measures what it costs to remove a session's records from a large SQLite log, bytes included.

import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { SqliteEventLog } from '#event-log';
import { printRow, range } from './measuring.js';
import { scratch } from './servers.js';

const [SESSIONS, INTERLEAVED, RECORDS_EACH, DELETIONS] = [5000, 20, 200, 40];

const file = join(scratch, 'events.db');
const log = await SqliteEventLog.open(file);
for (let first = 0; first < SESSIONS; first += INTERLEAVED) {
  const appends = range(INTERLEAVED * RECORDS_EACH).map((at) =>
    log.append(`s-${first + (at % INTERLEAVED)}`, Math.floor(at / INTERLEAVED) - 1, [
      {
        id: randomUUID(),
        type: 'Noted',
        header: 'h'.repeat(400),
        payload: Buffer.alloc((at * 997) % 3000, 'p'),
      },
    ]),
  );
  await Promise.all(appends);
}

async function measure(name, sessions) {
  const [cpu, start] = [process.cpuUsage(), performance.now()];
  for (const session of sessions) await log.truncate(`s-${session}`, RECORDS_EACH);
  const { user, system } = process.cpuUsage(cpu);
  const times = [(user + system) / 1000, performance.now() - start];
  printRow(name, ...times.map((ms) => (ms / sessions.length).toFixed(0)));
}

printRow(`A log of ${(statSync(file).size / 1e9).toFixed(1)} GB`, 'CPU, ms', 'Elapsed, ms');
await measure("A process's first deletion", [0]);
await measure(
  'Each later one',
  range(DELETIONS).map((at) => at + 1),
);
await log.close();
