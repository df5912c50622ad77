// Sends a server SIGSTOP either while it holds a SQLite write lock, or while it holds none.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '#sqlite';
import { until } from '../waiting.js';

/** On Linux this reads /proc, since a minimal system may have no `ps`. */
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
  const connections = await Promise.all(
    files.map((file) => Database.open(file, { synchronous: 'FULL' })),
  );
  await until('it is frozen at the right moment', async () => {
    if (!connections.every(isTheMoment)) return false;
    server.child.kill('SIGSTOP');
    await until('it has stopped', () => isStopped(server));
    if (connections.every(isTheMoment)) return true;
    server.child.kill('SIGCONT');
    return false;
  });
  // Close these while the server still has the file open. The last to close it would clean up after the crash.
  for (const connection of connections) connection.close();
}

/** Leaves a server, which must be the only one that writes, frozen inside a transaction of the log. */
export const freezeHoldingLock = (server, { folder }) =>
  freezeWhen(server, [join(folder, 'events.db')], isLocked);

/** Freezes a server at a moment when it holds no write lock, so that other servers can still write. */
export function freezeHoldingNoLock(server, { folder }) {
  const names = readdirSync(folder).filter((name) => name.endsWith('.db'));
  const files = names.map((name) => join(folder, name));
  return freezeWhen(server, files, (database) => !isLocked(database));
}
