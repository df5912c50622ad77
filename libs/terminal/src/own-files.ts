// When a process closes any descriptor of a file, it loses all its POSIX locks on that file, SQLite's too. Another process
// may then delete the write-ahead log, and with it acknowledged writes. So a command, which may run the engine in its
// own process, checks each path that it is given before it opens it.

import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';

const DATABASE_FILE = /^(events|snapshots|(catalog|search)-\d+-\w+)\.db(-wal|-shm)?$/;

let dataFolder: string | undefined;

/** Sets the data folder of this process's command. Its databases are protected even while they are not open. */
export function protectDataFolder(folder: string): void {
  dataFolder = folder;
}

/** Resolves symbolic links, also in a path whose end does not exist. */
const realPathOf = (path: string): Promise<string> =>
  realpath(path).catch(async () =>
    dirname(path) === path ? resolve(path) : join(await realPathOf(dirname(path)), basename(path)),
  );

/** Whether a path leads to the data folder, or to anything in it. */
export async function isInDataFolder(path: string): Promise<boolean> {
  if (dataFolder === undefined) return false;
  return join(await realPathOf(path), sep).startsWith(join(await realPathOf(dataFolder), sep));
}

/** Whether a path leads to a file of a database that is in the data folder, or that this process has open. */
export async function isOwnDatabase(path: string): Promise<boolean> {
  const { isOpenDatabase } = await import('#sqlite');
  if (isOpenDatabase(path)) return true;
  return DATABASE_FILE.test(basename(await realPathOf(path))) && isInDataFolder(path);
}

/** Throws an error, for `fileError` to describe, if the path must not be opened. */
export async function checkNotOwnDatabase(path: string): Promise<void> {
  if (await isOwnDatabase(path)) throw new Error("it is one of Anabranch's own databases");
}
