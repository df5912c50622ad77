import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Problem } from '#domain';
import { EventFeed, EventReader, sessionStream, type StoredEvent } from '#session-store';
import { Metrics } from '../../platform/operations/metrics.js';

/** Pages are small, since one event can list thousands of messages, and a stalled client keeps its page in memory. */
const PAGE = 16;
/** A follower reads the log this often even without a notification, in case the subscription has stalled. */
const POLL_MS = 5000;
/** The shortest pause between reads, which limits how many reads a busy session costs each follower. */
const MIN_PAUSE_MS = 20;
const ANY_STREAM = 'any';

/** The last event that a follower has been through. */
export interface SeenEvent {
  readonly revision: number;
  readonly hash: string;
}

/** Thrown when the log no longer has an event that a follower has seen, so that its revisions may have been used again. */
export class HistoryChanged extends Problem {
  constructor(readonly revision: number) {
    super(
      'history_changed',
      `The session no longer has the event that was at revision ${revision}, as happens when a backup is restored. Discard what you have read of the session, and follow it from the start.`,
    );
  }
}

/**
 * Lets clients follow sessions. Each follower reads the log from its own revision at its own pace, so nothing is
 * buffered and nothing can be missed. The subscription to the log only wakes followers up.
 */
@Injectable()
export class Followers {
  private readonly writes = new EventEmitter().setMaxListeners(0);
  private watching: AbortController | undefined;

  constructor(
    private readonly events: EventReader,
    private readonly feed: EventFeed,
    metrics: Metrics,
  ) {
    metrics.gauge('followers', 'Readers of live events.', () =>
      this.writes.listenerCount(ANY_STREAM),
    );
  }

  /** An event that a deletion has removed passes the check, since the follower then gets that deletion. */
  async checkIsInLog(key: string, { revision, hash }: SeenEvent): Promise<void> {
    const found = await this.feed.hashAt(key, revision);
    if (found === 'absent' || (found !== 'deleted' && found.hash !== hash))
      throw new HistoryChanged(revision);
  }

  /** Yields pages of events from a revision on. An empty page means that there is nothing new. */
  async *follow(
    key: string,
    from: number,
    after: SeenEvent | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<StoredEvent[]> {
    let seen = after;
    let endWait: (() => void) | undefined;
    const wake = (): void => endWait?.();
    const stopListening = this.listen(sessionStream(key), wake);
    signal.addEventListener('abort', wake);
    try {
      for (let next = from; !signal.aborted;) {
        // Start listening before the read, so that a write during the read is not missed.
        const woken = new Promise<void>((resolve) => (endWait = resolve));
        const events = await this.events.from(key, next, PAGE);
        // The check follows the read, so that a page of a restored log is never taken to continue the earlier one.
        if (seen) await this.checkIsInLog(key, seen);
        const last = events.at(-1);
        if (last)
          [next, seen] = [
            last.event.revision + 1,
            { revision: last.event.revision, hash: last.hash },
          ];
        yield events;
        if (events.length === PAGE) continue;

        await sleep(MIN_PAUSE_MS);
        const timer = setTimeout(wake, POLL_MS);
        await woken;
        clearTimeout(timer);
      }
    } finally {
      stopListening();
    }
  }

  /** Adds a listener and returns a function that removes it. The log is watched only while there are listeners. */
  private listen(stream: string, listener: () => void): () => void {
    this.writes.on(stream, listener).on(ANY_STREAM, listener);
    if (!this.watching) {
      this.watching = new AbortController();
      void this.feed.watch((name) => this.writes.emit(name ?? ANY_STREAM), this.watching.signal);
    }
    return () => {
      this.writes.off(stream, listener).off(ANY_STREAM, listener);
      if (this.writes.listenerCount(ANY_STREAM) > 0) return;
      this.watching?.abort();
      this.watching = undefined;
    };
  }
}
