import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EventFeed, EventReader, sessionStream, type StoredEvent } from '#session-store';
import { Metrics } from '../../platform/operations/metrics.js';

/** Small, since one event can list thousands of messages, and a stalled reader holds a page. */
const PAGE = 16;
/** Even with no word from the watch, which could have stalled. */
const LOOK_EVERY_MS = 5000;
/** So that a busy session costs each follower a bounded number of reads. */
const LEAST_PAUSE_MS = 20;
const ANY_STREAM = 'any';

/**
 * Each follower reads the log from its own revision, at its own pace, so nothing is buffered for it
 * and nothing can be missed. The watch only says when to look.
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

  /** Pages of events from a revision on. An empty one means that there is nothing new. */
  async *follow(key: string, from: number, signal: AbortSignal): AsyncGenerator<StoredEvent[]> {
    let answerBell: (() => void) | undefined;
    const ring = (): void => answerBell?.();
    const stopListening = this.listen(sessionStream(key), ring);
    signal.addEventListener('abort', ring);
    try {
      for (let next = from; !signal.aborted;) {
        // Before the read, so that a write during it is not slept through.
        const rung = new Promise<void>((resolve) => (answerBell = resolve));
        const events = await this.events.from(key, next, PAGE);
        next = (events.at(-1)?.event.revision ?? next - 1) + 1;
        yield events;
        if (events.length === PAGE) continue;

        await sleep(LEAST_PAUSE_MS);
        const timer = setTimeout(ring, LOOK_EVERY_MS);
        await rung;
        clearTimeout(timer);
      }
    } finally {
      stopListening();
    }
  }

  /** The log is watched only while somebody follows it. */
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
