import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EventFeed } from '#session-store';
import { RedisAway, type RedisLink } from '../redis/redis-link.js';
import { CatalogStores } from './catalog-stores.js';
import * as table from './layout.js';
import type { Progress } from './layout.js';
import { project } from './projection.js';
import type { CatalogView, Read, Rows } from './rows.js';

/** Thrown when the catalog's stored log position is unexpected: Redis lost the rows, or another instance advanced them. */
class Moved extends Error {}

export interface CatalogStatus {
  readonly store: Rows['name'];
  readonly events: number;
  /** The share of the log that has been projected, from 0 to 1. */
  readonly progress: number;
  /** The number of events that are not projected yet, counted up to one page of the log at most. */
  readonly eventsBehind: number;
  readonly lagSeconds: number;
  readonly upToDate: boolean;
}

interface Step {
  readonly rows: Rows;
  readonly progress: Progress;
  readonly atEnd: boolean;
}

const newBuild = (): Progress => ({ build: randomUUID(), cursor: undefined, events: 0 });

async function progressIn(rows: Rows): Promise<{ text?: string; progress?: Progress }> {
  const [row] = (await rows.read([table.progress.one()])).flat();
  return { text: row?.value, progress: row && table.progress.valueOf(row) };
}

/** Makes a row reader that also checks the catalog's log position each time, so that lost rows are not taken as absent. */
function readerOf(rows: Rows, isAsExpected: (progress: Progress) => boolean): Read {
  return async (ranges) => {
    if (ranges.length === 0) return [];
    const [[row] = [], ...found] = await rows.read([table.progress.one(), ...ranges]);
    if (row && isAsExpected(table.progress.valueOf(row))) return found;
    throw new Moved();
  };
}

/** The indexes across sessions. Any instance may update them, since rows commit together with their log position. */
export class Catalog {
  /** When this instance last saw that the catalog had reached the end of the log. */
  caughtUpAt = Date.now();
  private readonly stores: CatalogStores;
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Step | undefined> | undefined;

  constructor(
    private readonly feed: EventFeed,
    folder: string,
    redis?: RedisLink,
  ) {
    this.stores = new CatalogStores(() => feed.identity(), folder, redis);
  }

  /** Catches up with the log and runs `work`. Runs it again if the catalog is cleared or Redis fails meanwhile. */
  async query<Result>(work: (view: CatalogView) => Promise<Result>): Promise<Result> {
    for (let tries = 0; ; tries++) {
      if (tries > 0) await nextTurn();
      const step = await this.step();
      if (!step?.atEnd) continue;
      const { rows, progress: reached } = step;
      const read = readerOf(
        rows,
        (now) => now.build === reached.build && now.events >= reached.events,
      );
      try {
        return await work({ read, rows });
      } catch (error) {
        if (!(error instanceof Moved || error instanceof RedisAway)) throw error;
      }
    }
  }

  /** Reports how far the catalog is behind the log, after catching up for at most `workMs`. */
  async status(workMs = 0): Promise<CatalogStatus> {
    const deadline = Date.now() + workMs;
    while (Date.now() < deadline && !(await this.step())?.atEnd) await nextTurn();

    const rows = await this.stores.current();
    const stored = await progressIn(rows).catch((error: unknown) => {
      if (!(error instanceof RedisAway)) throw error;
    });
    if (!stored) return this.status();
    const { cursor, events } = stored.progress ?? newBuild();
    const ahead = await this.feed.after(cursor);
    const oldest = ahead.events[0]?.event.time;
    const upToDate = ahead.atEnd && oldest === undefined;
    const known = cursor !== undefined && !ahead.restarted;
    return {
      store: rows.name,
      events: known ? events : 0,
      progress: upToDate ? 1 : known ? await this.feed.shareBefore(cursor) : 0,
      eventsBehind: ahead.events.length,
      lagSeconds: oldest === undefined ? 0 : Math.max(0, Date.now() - Date.parse(oldest)) / 1000,
      upToDate,
    };
  }

  async clear(): Promise<void> {
    const rows = await this.stores.current();
    await rows.commit({ clear: true, rows: new Map() });
  }

  close(): Promise<void> {
    return this.stores.close();
  }

  /** Applies the event log's next page to the catalog. Concurrent callers share one run. Undefined means "try again". */
  private step(): Promise<Step | undefined> {
    return (this.next ??= this.running.then(() => {
      this.next = undefined;
      const step = this.projectNextPage().catch((error: unknown) => {
        if (error instanceof Moved || error instanceof RedisAway) return undefined;
        throw error;
      });
      this.running = step.catch(() => undefined);
      return step;
    }));
  }

  private async projectNextPage(): Promise<Step> {
    const rows = await this.stores.current();
    const stored = await progressIn(rows);
    const { events, cursor, atEnd, restarted } = await this.feed.after(stored.progress?.cursor);
    const before = restarted ? undefined : stored.progress;
    let progress = before ?? newBuild();

    if (!before || cursor !== before.cursor) {
      const read: Read = before
        ? readerOf(rows, (now) => now.build === before.build && now.cursor === before.cursor)
        : (ranges) => Promise.resolve(ranges.map(() => []));
      const changes = await project(events, read);
      progress = { ...progress, cursor, events: progress.events + events.length };
      changes.set(...table.progress.row([], progress));
      const guard = { key: table.progress.key(), value: stored.text };
      if (!(await rows.commit({ guard, clear: !before, rows: changes }))) throw new Moved();
    }
    if (atEnd) this.caughtUpAt = Date.now();
    return { rows, progress, atEnd };
  }
}
