import type { EventLog } from '#event-log';
import type { SessionCache } from '../load/session-cache.js';
import type { SessionLoader } from '../load/session-loader.js';
import type { Chunks } from '../records/chunks.js';
import { toProblem } from '../records/log-problems.js';
import { chunkStream, readsStream, sessionStream } from '../records/streams.js';

/** Removes deleted sessions from the log, and deleted or erased data from this process's snapshots. */
export class SessionPurger {
  constructor(
    private readonly log: EventLog,
    private readonly chunks: Chunks,
    private readonly loader: SessionLoader,
    private readonly cache: SessionCache,
  ) {}

  /** Drops what was loaded of a session before the log was cleared of its erased text, at the revision `appliedAt`. */
  async purgeErased(key: string, appliedAt: number): Promise<void> {
    try {
      await this.cache.beforeWrite(key);
      this.cache.forget(key, appliedAt);
      const saved = await this.cache.onDisk(key);
      const isClean = (saved?.replayedAfter ?? -1) >= appliedAt;
      const exceptId = isClean ? saved?.snapshot?.objects.id : undefined;
      await this.cache.snapshots.erase({ name: sessionStream(key), exceptId });
    } catch (error) {
      throw toProblem(error);
    }
  }

  /** Removes a deleted session's records. It is safe to repeat, and must be repeated if a crash interrupts it. */
  async purge(key: string): Promise<void> {
    try {
      const { deletions } = (await this.loader.stub(key)).session;
      const last = deletions.at(-1);
      if (!last) return;
      for (const incarnation of deletions.keys()) {
        await this.chunks.erase(chunkStream(key, incarnation));
        await this.chunks.erase(readsStream(key, incarnation));
      }
      await this.log.truncate(sessionStream(key), last.revision);
      // The snapshot goes last. A process that saves one after this then finds that the log lacks its events, and drops it.
      const ofNewSession = (await this.cache.onDisk(key))?.snapshot?.objects.id;
      await this.cache.snapshots.erase({ name: sessionStream(key), exceptId: ofNewSession });
    } catch (error) {
      throw toProblem(error);
    }
  }
}
