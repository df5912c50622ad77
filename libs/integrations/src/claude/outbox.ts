import { hasCode } from '../has-code.js';
import type { Batch } from './batch.js';
import { digest, familyOf, type Address } from './places.js';
import type { Spool } from './spool.js';
import { warn } from './writer.js';

/** The SDK holds a turn's result back until its batch is taken. */
const PATIENCE_MS = 5000;
const RETRY_MS = 2000;

const isAway = (error: unknown): boolean =>
  hasCode(error, 'unavailable', 'outcome_unknown', 'rate_limited', 'internal_error');

/** No later try would do better. A token, though, can be renewed. */
const isFinal = (error: unknown): error is Error =>
  error instanceof SyntaxError ||
  hasCode(error, 'stale_write', 'branch_archived', 'session_not_found', 'ref_not_found');

/** The start of the lanes of a session and its forks. */
export const lanesOfFamily = ({ project, sessionId }: Address): string =>
  digest(project, familyOf(sessionId));

export const laneOf = (address: Address): string =>
  lanesOfFamily(address) + digest(address.sessionId);

/** Delivers each session's batches in order. They are on disk from before the first try. */
export class Outbox {
  private readonly draining = new Map<string, Promise<void>>();
  private readonly retries = new Map<string, NodeJS.Timeout>();
  /** The lanes whose server is away or slow. Their batches are not waited for. */
  private readonly away = new Set<string>();
  private readonly onRefusal = new Map<string, (error: Error) => void>();

  constructor(
    private readonly spool: Spool,
    private readonly deliver: (batch: Batch) => Promise<void>,
  ) {}

  /** Resolves when the batch is stored, or is on disk for a server that is away. */
  async post(batch: Batch): Promise<void> {
    const lane = laneOf(batch);
    const text = JSON.stringify(batch);
    try {
      await this.spool.put(lane, batch.id, text);
    } catch (error) {
      warn('ANABRANCH_NO_SPOOL', `A batch is sent without a copy in the spool. ${String(error)}`);
      return this.inTurn(lane, async () => {
        await this.sendWaiting(lane);
        await this.deliver(batch);
      });
    }
    if (this.away.has(lane)) return;

    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve, reject) => {
      timer = setTimeout(() => {
        this.away.add(lane);
        resolve();
      }, PATIENCE_MS);
      this.onRefusal.set(batch.id, reject);
      this.drain(lane)
        .catch((error: unknown) => {
          if (!isAway(error)) throw error;
        })
        .then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      this.onRefusal.delete(batch.id);
    });
  }

  /** Delivers the lanes that start so. One that fails does not stop the others. */
  async flush(start = ''): Promise<void> {
    const waiting = (await this.spool.waiting(start)).map((name) => name.replace(/\..*/, ''));
    const busy = [...this.draining.keys()].filter((lane) => lane.startsWith(start));
    const failures: unknown[] = [];
    for (const lane of new Set([...waiting, ...busy])) {
      await this.drain(lane).catch((error: unknown) => failures.push(error));
      if (failures.some(isAway)) break;
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Sends what earlier processes left, without anybody waiting for it. */
  recover(): void {
    this.flush().catch((error: unknown) => {
      if (isAway(error)) setTimeout(() => this.recover(), RETRY_MS).unref();
      else warn('ANABRANCH_UNDELIVERED', `Batches are waiting in the spool. ${String(error)}`);
    });
  }

  /** Runs `remove` while nothing is being sent, and then drops what the lane still has. */
  discard(lane: string, remove: () => Promise<void>): Promise<void> {
    return this.inTurn(lane, async () => {
      await remove();
      await this.spool.clear(lane);
    });
  }

  private drain(lane: string): Promise<void> {
    return this.inTurn(lane, async () => {
      clearTimeout(this.retries.get(lane));
      this.retries.delete(lane);
      try {
        // A batch that came while the lane was away has nobody else to send it.
        do await this.sendWaiting(lane);
        while (this.away.delete(lane));
      } catch (error) {
        if (isAway(error)) this.retryLater(lane);
        else this.away.delete(lane);
        throw error;
      }
    });
  }

  private retryLater(lane: string): void {
    this.away.add(lane);
    const retry = (): void => void this.drain(lane).catch(() => undefined);
    this.retries.set(lane, setTimeout(retry, RETRY_MS).unref());
  }

  private async sendWaiting(lane: string): Promise<void> {
    for (const name of await this.spool.waiting(lane)) {
      const text = await this.spool.read(name);
      if (text === undefined) continue;
      let batch: Batch | undefined;
      try {
        batch = JSON.parse(text) as Batch;
        await this.deliver(batch);
        await this.spool.remove(name);
      } catch (error) {
        if (!isFinal(error)) throw error;
        // A parser's message would quote the conversation.
        const reason = batch ? error.message : 'The file is damaged.';
        const path = await this.spool.setAside(name);
        warn('ANABRANCH_REFUSED', `A batch cannot be stored, and is kept as ${path}. ${reason}`);
        if (batch) this.onRefusal.get(batch.id)?.(error);
      }
    }
  }

  private inTurn(lane: string, work: () => Promise<void>): Promise<void> {
    const done = (this.draining.get(lane) ?? Promise.resolve()).then(work, work);
    const forget = (): void => {
      if (this.draining.get(lane) === done) this.draining.delete(lane);
    };
    this.draining.set(lane, done);
    done.then(forget, forget);
    return done;
  }
}
