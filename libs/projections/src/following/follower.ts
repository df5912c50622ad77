import { setImmediate as nextTurn } from 'node:timers/promises';
import { Problem } from '#domain';
import type { EventFeed } from '#session-store';

/** Thrown when a projection's stored log position is unexpected, because another process has advanced or cleared it. */
export class Moved extends Error {}

export interface Step {
  readonly progress: { readonly cursor: string | undefined };
  readonly atEnd: boolean;
}

export const stopping = (): Problem =>
  new Problem('unavailable', 'Anabranch is stopping. Try another instance.');

/** Brings a projection up to date with the log, one page at a time. */
export class Follower<Reached extends Step> {
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Reached | undefined> | undefined;

  constructor(
    private readonly feed: EventFeed,
    private readonly name: string,
    private readonly projectNextPage: () => Promise<Reached>,
  ) {}

  /** Applies the log's next page. Concurrent callers share one run, which starts after their calls. Undefined means "try again". */
  step(): Promise<Reached | undefined> {
    return (this.next ??= this.running.then(() => {
      this.next = undefined;
      const step = this.projectNextPage().catch((error: unknown) => {
        if (error instanceof Moved) return undefined;
        throw error;
      });
      this.running = step.catch(() => undefined);
      return step;
    }));
  }

  /** Catches up with the log and runs `work`. Runs it again if the projection is cleared meanwhile. */
  async query<Result>(
    work: (reached: Reached) => Promise<Result>,
    maxWaitMs: number,
  ): Promise<Result> {
    const deadline = Date.now() + maxWaitMs;
    for (let tries = 0; ; tries++) {
      if (tries > 0) await nextTurn();
      const step = await this.step();
      if (!step) continue;
      if (!step.atEnd && Date.now() > deadline) throw await this.stillBuilding(step);
      if (!step.atEnd) continue;
      try {
        return await work(step);
      } catch (error) {
        if (!(error instanceof Moved)) throw error;
      }
    }
  }

  private async stillBuilding({ progress: { cursor } }: Step): Promise<Problem> {
    const share = cursor === undefined ? 0 : await this.feed.shareBefore(cursor);
    return new Problem(
      'unavailable',
      `This instance is building its ${this.name}, and has read ${Math.floor(share * 100)}% of the log. Try again later, or try another instance.`,
    );
  }
}
