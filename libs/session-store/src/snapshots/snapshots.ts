import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Problem } from '#domain';
import { isDamaged, outsideCauseOf } from '#sqlite';
import type { Head } from './head.js';
import { PAGE_LIMITS, PageCache, type PageLimits } from './page-cache.js';
import { additionOf, headOf } from './session-codec.js';
import { removeFile, SnapshotFile, TEMPORARY } from './snapshot-file.js';
import { StoredObjects } from './stored-objects.js';

/** After a save has failed, as on a full disk, no other is tried for this long. */
const PAUSE_MS = 10_000;

export interface SnapshotOptions extends PageLimits {
  /** Without a file, snapshots are kept in a temporary one. */
  readonly file?: string;
  readonly onFailure: (error: unknown) => void;
}

/**
 * Keeps sessions on disk, so that a long one opens without a replay and is never in memory as a whole. Snapshots are
 * a cache: one that cannot be read is dropped, and the session is then replayed from the log.
 */
export class Snapshots {
  private readonly cache: PageCache;
  private file: Promise<SnapshotFile> | undefined;
  /** The removal of snapshots that were found to be unreadable. */
  private repairing: Promise<void> = Promise.resolve();
  private pausedUntil = 0;

  constructor(private readonly options: SnapshotOptions) {
    this.cache = new PageCache(options);
  }

  /** Returns the session as it was last saved. The caller has to check that the log still has that history. */
  async open(name: string): Promise<Head | undefined> {
    await this.repairing;
    const opening = this.opened();
    try {
      const file = await opening;
      const root = await file.rootOf(name);
      const head = root && headOf(root, this.objectsOf(root.id, file, opening));
      if (root && !head) await file.drop({ id: root.id });
      return head;
    } catch (error) {
      await this.repair(opening, { name }, error);
      return undefined;
    }
  }

  /**
   * Saves a session, and returns it as read from the snapshot, which frees its objects in memory. Returns the same
   * head if the save fails, and undefined if the snapshot is no longer the one that the session was read from.
   */
  async save(name: string, head: Head): Promise<Head | undefined> {
    if (Date.now() < this.pausedUntil) return head;
    const opening = this.opened();
    try {
      const file = await opening;
      const addition = await additionOf(head);
      if (!(await file.add(name, addition))) return undefined;
      return headOf(addition, head.snapshot?.objects ?? this.objectsOf(addition.id, file, opening));
    } catch (error) {
      this.pausedUntil = Date.now() + PAUSE_MS;
      if (isDamaged(error)) await this.repair(opening, { name }, error);
      else this.options.onFailure(error);
      return head;
    }
  }

  /** Throws if the snapshot may still be on disk. */
  async drop(which: Parameters<SnapshotFile['drop']>[0]): Promise<void> {
    const opening = this.opened();
    await (await opening).drop(which).catch(async (error: unknown) => {
      if (isDamaged(error)) return this.discard(opening);
      const cause = outsideCauseOf(error) ?? (error as Error).message;
      throw new Problem('unavailable', `The file of snapshots cannot be written: ${cause}.`);
    });
  }

  async close(): Promise<void> {
    await this.repairing;
    (await this.file?.catch(() => undefined))?.close();
  }

  private objectsOf(id: number, file: SnapshotFile, opening: Promise<SnapshotFile>): StoredObjects {
    return new StoredObjects(
      id,
      file,
      this.cache,
      (cause) => void this.repair(opening, { id }, cause),
    );
  }

  /** Opens the file at its first use. If that fails, as in a read-only folder, a temporary file takes its place. */
  private opened(): Promise<SnapshotFile> {
    const { file = TEMPORARY, onFailure } = this.options;
    return (this.file ??= mkdir(dirname(file), { recursive: true, mode: 0o700 })
      .then(() => SnapshotFile.open(file))
      .catch((error: unknown) => {
        onFailure(error);
        return SnapshotFile.open(TEMPORARY);
      }));
  }

  /** Drops a snapshot that cannot be read or, if SQLite finds the file itself damaged, the whole file. */
  private repair(
    opening: Promise<SnapshotFile>,
    which: { name: string } | { id: number },
    cause: unknown,
  ): Promise<void> {
    this.options.onFailure(cause);
    return (this.repairing = this.repairing
      .then(() => (isDamaged(cause) ? this.discard(opening) : this.drop(which)))
      .catch(this.options.onFailure));
  }

  private async discard(opening: Promise<SnapshotFile>): Promise<void> {
    const file = await opening;
    await removeFile(this.options.file ?? TEMPORARY);
    if (this.file !== opening) return;
    this.file = undefined;
    file.close();
  }
}

/** Runs work that replays a session which is not in the log, such as one in a bundle. */
export async function withTemporarySnapshots<Result>(
  work: (snapshots: Snapshots) => Promise<Result>,
): Promise<Result> {
  const snapshots = new Snapshots({ ...PAGE_LIMITS, onFailure: () => undefined });
  try {
    return await work(snapshots);
  } finally {
    await snapshots.close();
  }
}
