import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Database } from '#sqlite';
import { sha256 } from '../store.js';

const WAIT_MS = 120_000;

/**
 * Runs `work` while no other process can work on the conversation. The lock is SQLite's write lock on an empty file,
 * which the operating system releases if the process is killed. Conversations are hashed to 256 such files.
 */
export async function withLock<Result>(
  folder: string,
  id: string,
  work: () => Promise<Result>,
): Promise<Result> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const file = join(folder, sha256(id).slice(0, 2));
  const lock = await Database.open(file, { synchronous: 'NORMAL', lockWaitMs: WAIT_MS });
  try {
    await lock.whenUnlocked(() => lock.exec('BEGIN IMMEDIATE'));
    return await work();
  } finally {
    lock.close();
  }
}
