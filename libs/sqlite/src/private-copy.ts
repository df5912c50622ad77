// Reads another program's database without changing it, whether or not that program is running.

import { chmod, constants, copyFile, mkdtemp, realpath, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { connect, tablesOf } from './driver.js';

const LOCK_WAIT_MS = 10_000;

export interface PrivateCopy {
  readonly original: string;
  readonly tables: ReadonlySet<string>;
  rows<Row>(sql: string, ...parameters: (string | number)[]): Iterable<Row>;
  close(): void;
}

/** The suffixes of a database's files. If a program was killed, recovery needs the `-wal` and `-journal` files too. */
const SUFFIXES = ['', '-wal', '-journal'];

/** Returns the size and modification time of each of the database's files, or undefined for a missing file. */
const versionsOf = (file: string): Promise<(string | undefined)[]> =>
  Promise.all(
    SUFFIXES.map((suffix) =>
      stat(file + suffix, { bigint: true }).then(
        ({ size, mtimeNs }) => `${size} ${mtimeNs}`,
        () => undefined,
      ),
    ),
  );

/** Returns false if the database was written during the copy, which may then be inconsistent. */
async function copyFiles(file: string, copy: string): Promise<boolean> {
  const before = await versionsOf(file);
  const isUnchanged = async (): Promise<boolean> =>
    isDeepStrictEqual(await versionsOf(file), before);
  try {
    for (const suffix of SUFFIXES.filter((_, at) => before[at] !== undefined)) {
      await copyFile(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
      await chmod(copy + suffix, 0o600);
    }
  } catch (error) {
    if (await isUnchanged()) throw error;
  }
  return isUnchanged();
}

/**
 * Copies the database as plain files if possible, because SQLite creates and changes files beside a database even to
 * read it. Only a database that is being written is read through SQLite, in a single transaction.
 */
async function copyDatabase(file: string, copy: string): Promise<void> {
  if (await copyFiles(file, copy)) return;
  for (const suffix of SUFFIXES) await rm(copy + suffix, { force: true });
  const original = await connect(file, { readOnly: true });
  try {
    original.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
    original.prepare('VACUUM INTO ?').run(copy);
  } finally {
    original.close();
  }
}

/** Opens a temporary copy. Its files are deleted once it is open, so nothing is left even if the process is killed. */
export async function openPrivateCopy(file: string): Promise<PrivateCopy> {
  const folder = await mkdtemp(join(tmpdir(), 'anabranch-'));
  try {
    const copy = join(folder, 'copy.sqlite');
    const original = await realpath(file);
    await copyDatabase(original, copy);
    const connection = await connect(copy);
    try {
      connection.exec('PRAGMA locking_mode = EXCLUSIVE');
      return {
        original,
        tables: tablesOf(connection),
        *rows<Row>(sql: string, ...parameters: (string | number)[]) {
          // The statement is kept in a variable, since its iterator alone does not prevent its garbage collection.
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
