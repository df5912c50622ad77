import type { EventLog } from '#event-log';
import type { SessionLoader } from '../load/session-loader.js';
import type { Chunks } from '../records/chunks.js';
import { toProblem } from '../records/log-problems.js';
import { chunkStream, readsStream, sessionStream } from '../records/streams.js';

/** Removes the records of deleted sessions from the log. */
export class SessionPurger {
  constructor(
    private readonly log: EventLog,
    private readonly chunks: Chunks,
    private readonly loader: SessionLoader,
  ) {}

  /** Removes a deleted session's records. It is safe to repeat, and must be repeated if a crash interrupts it. */
  async purge(key: string): Promise<void> {
    const { deletions } = await this.loader.peek(key);
    const last = deletions.at(-1);
    if (!last) return;
    try {
      for (const incarnation of deletions.keys()) {
        await this.chunks.erase(chunkStream(key, incarnation));
        await this.chunks.erase(readsStream(key, incarnation));
      }
      await this.log.truncate(sessionStream(key), last.revision);
    } catch (error) {
      throw toProblem(error);
    }
  }
}
