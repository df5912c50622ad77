import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Problem } from '#domain';
import { isDamaged, outsideCauseOf } from '#sqlite';
import type { Head } from './head.js';
import { PAGE_LIMITS, PageCache, type PageLimits } from './page-cache.js';
import { additionOf, headOf } from './session-codec.js';
import { removeFile, SnapshotFile, TEMPORARY, type Selection } from './snapshot-file.js';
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
  /** The ids of the snapshots that must not be used, and that are not known to have been dropped yet. */
  private readonly rejected = new Set<number>();
  /** The removal of what cannot be used, one step after the other. It never fails. */
  private cleaning: Promise<void> = Promise.resolve();
  private pausedUntil = 0;

  constructor(private readonly options: SnapshotOptions) {
    this.cache = new PageCache(options);
  }

  /** Returns the session as it was last saved. The caller has to check that the log still has that history. */
  async open(name: string): Promise<Head | undefined> {
    await this.cleaning;
    const opening = this.opened();
    try {
      const file = await opening;
      const root = await file.rootOf(name);
      if (!root) return undefined;
      const isUsable = !this.rejected.has(root.id);
      const head = isUsable ? headOf(root, this.objectsOf(root.id, file, opening)) : undefined;
      if (!head) await this.reject(root.id);
      return head;
    } catch (error) {
      this.options.onFailure(error);
      await this.clean(() => (isDamaged(error) ? this.discard(opening) : this.drop({ name })));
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
      this.options.onFailure(error);
      if (isDamaged(error)) await this.clean(() => this.discard(opening));
      return head;
    }
  }

  /** Stops using a snapshot, and drops it if the file can be written. It never fails, since a read needs no snapshot. */
  reject(id: number): Promise<void> {
    this.rejected.add(id);
    return this.clean(async () => {
      await this.drop({ id });
      this.rejected.delete(id);
    });
  }

  /** Drops snapshots, and throws if they may still be on disk. */
  async erase(which: Selection): Promise<void> {
    const { file: path } = this.options;
    try {
      await this.drop(which);
      // The file in use may be a temporary one, or one that another process has replaced, so the path is opened afresh.
      if (path === undefined || !existsSync(path)) return;
      const file = await SnapshotFile.open(path);
      try {
        await file.drop(which);
        await file.scrub();
      } finally {
        file.close();
      }
    } catch (error) {
      const cause = outsideCauseOf(error) ?? (error as Error).message;
      throw new Problem('unavailable', `The file of snapshots cannot be written: ${cause}.`);
    }
  }

  async close(): Promise<void> {
    await this.cleaning;
    (await this.file?.catch(() => undefined))?.close();
  }

  private objectsOf(id: number, file: SnapshotFile, opening: Promise<SnapshotFile>): StoredObjects {
    return new StoredObjects(id, file, this.cache, (cause) => {
      this.options.onFailure(cause);
      void (isDamaged(cause) ? this.clean(() => this.discard(opening)) : this.reject(id));
    });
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

  private clean(step: () => Promise<void>): Promise<void> {
    return (this.cleaning = this.cleaning.then(step).catch(this.options.onFailure));
  }

  private async drop(which: Selection): Promise<void> {
    const opening = this.opened();
    await (await opening).drop(which).catch((error: unknown) => {
      if (isDamaged(error)) return this.discard(opening);
      throw error;
    });
  }

  /** Removes a file that SQLite has found damaged, unless that has been done already. The next use makes a new one. */
  private async discard(opening: Promise<SnapshotFile>): Promise<void> {
    const file = await opening;
    if (this.file !== opening) return;
    removeFile(this.options.file ?? TEMPORARY);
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
