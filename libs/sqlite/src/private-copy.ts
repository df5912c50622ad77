// Reads another program's database without changing it, whether or not that program is running.

import { constants, copyFile, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, type Connection } from './driver.js';

const LOCK_WAIT_MS = 10_000;

export interface PrivateCopy {
  readonly tables: ReadonlySet<string>;
  rows<Row>(sql: string, ...parameters: (string | number)[]): Iterable<Row>;
  close(): void;
}

/** A text that changes with every write, or undefined while the database has a journal beside it. */
async function versionAtRest(file: string): Promise<string | undefined> {
  for (const suffix of ['-wal', '-journal'])
    if (await stat(file + suffix).catch(() => false)) return undefined;
  const { size, mtimeNs } = await stat(file, { bigint: true });
  return `${size} ${mtimeNs}`;
}

/**
 * SQLite creates a write-ahead log beside a database even to read it, so one that is at rest is
 * copied as a file. One that is in use is read through SQLite, in a single transaction.
 */
async function copyDatabase(file: string, copy: string): Promise<void> {
  const before = await versionAtRest(file);
  if (before !== undefined) {
    await copyFile(file, copy, constants.COPYFILE_FICLONE);
    if ((await versionAtRest(file)) === before) return;
    await rm(copy);
  }
  const original = await connect(file, { readOnly: true });
  try {
    original.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
    original.prepare('VACUUM INTO ?').run(copy);
  } finally {
    original.close();
  }
}

function tablesOf(connection: Connection): Set<string> {
  const rows = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all();
  return new Set(rows.map((row) => (row as { name: string }).name));
}

/** The copy has no name once it is open, so it is gone when this process is, however that ends. */
export async function openPrivateCopy(file: string): Promise<PrivateCopy> {
  const folder = await mkdtemp(join(tmpdir(), 'anabranch-'));
  try {
    const copy = join(folder, 'copy.sqlite');
    await copyDatabase(await realpath(file), copy);
    const connection = await connect(copy);
    try {
      connection.exec('PRAGMA locking_mode = EXCLUSIVE');
      return {
        tables: tablesOf(connection),
        *rows<Row>(sql: string, ...parameters: (string | number)[]) {
          // The statement is held in a variable, since its iterator does not keep it from being collected.
          const statement = connection.prepare(sql);
          for (const row of statement.iterate(...parameters)) yield row as Row;
        },
        close: () => connection.close(),
      };
    } catch (error) {
      connection.close();
      throw error;
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
