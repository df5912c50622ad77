import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { EventFeed } from '#session-store';
import { RedisAway, type RedisLink } from '../redis/redis-link.js';
import { CatalogStores } from './catalog-stores.js';
import * as table from './layout.js';
import type { Progress } from './layout.js';
import { project } from './projection.js';
import type { CatalogView, Read, Rows } from './rows.js';

/** The rows no longer hold what was expected: Redis lost them, or another instance got there first. */
class Moved extends Error {}

export interface CatalogStatus {
  readonly store: Rows['name'];
  readonly events: number;
  /** How much of the log has been taken in, from 0 to 1. */
  readonly progress: number;
  /** Counted only as far as one page of the log. */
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

/** Each read also reads the progress, in the same instant, so a lost row never passes for an absent one. */
function readerOf(rows: Rows, isAsExpected: (progress: Progress) => boolean): Read {
  return async (ranges) => {
    if (ranges.length === 0) return [];
    const [[row] = [], ...found] = await rows.read([table.progress.one(), ...ranges]);
    if (row && isAsExpected(table.progress.valueOf(row))) return found;
    throw new Moved();
  };
}

/** The indexes across sessions. Any instance may advance them: rows commit with their log position. */
export class Catalog {
  /** When this instance last saw it at the end of the log. */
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

  /** `work` is run again if the rows go away under it. */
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

  /** First takes in events for up to `workMs`. */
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

  /** A step that begins after this call. Callers that wait together share it. */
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
