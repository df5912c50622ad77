// SIGSTOP, aimed at a moment when a server holds a lock of SQLite, or at one when it holds none.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '#sqlite';
import { until } from '../waiting.js';

/** A small Linux may have no `ps`. */
const isStopped = ({ child: { pid } }) =>
  process.platform === 'linux'
    ? /^State:\s+T/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'))
    : String(spawnSync('ps', ['-o', 'state=', '-p', String(pid)]).stdout).startsWith('T');

function isLocked(database) {
  try {
    database.exec('BEGIN IMMEDIATE; ROLLBACK');
    return false;
  } catch ({ message }) {
    return message === 'database is locked';
  }
}

async function freezeWhen(server, files, isTheMoment) {
  const rivals = await Promise.all(
    files.map((file) => Database.open(file, { synchronous: 'FULL' })),
  );
  await until('it is frozen at the right moment', async () => {
    if (!rivals.every(isTheMoment)) return false;
    server.child.kill('SIGSTOP');
    await until('it has stopped', () => isStopped(server));
    if (rivals.every(isTheMoment)) return true;
    server.child.kill('SIGCONT');
    return false;
  });
  // While the server has the file open, or closing would tidy up what a crash is meant to leave.
  for (const rival of rivals) rival.close();
}

/** Leaves a server, which must be the only one that writes, frozen inside a transaction of the log. */
export const freezeHoldingLock = (server, { folder }) =>
  freezeWhen(server, [join(folder, 'events.db')], isLocked);

/** Leaves a server frozen where it keeps no other from writing. */
export function freezeHoldingNoLock(server, { folder }) {
  const names = readdirSync(folder).filter((name) => name.endsWith('.db'));
  const files = names.map((name) => join(folder, name));
  return freezeWhen(server, files, (database) => !isLocked(database));
}
