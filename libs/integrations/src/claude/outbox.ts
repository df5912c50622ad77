import { hasCode } from '../errors.js';
import type { Batch } from './batch.js';
import { digest, idPrefixOf, type Address } from './locations.js';
import type { Spool } from './spool.js';
import { warn } from './writer.js';

/** The longest that `post` waits for the server. It is short because the SDK holds back a turn's result until then. */
const MAX_WAIT_MS = 5000;
const RETRY_MS = 2000;

const isUnavailable = (error: unknown): boolean =>
  hasCode(error, 'unavailable', 'outcome_unknown', 'rate_limited', 'internal_error');

/** Whether a retry could never succeed. Authentication errors are not final, because a token can be renewed. */
const isFinal = (error: unknown): error is Error =>
  error instanceof SyntaxError ||
  hasCode(error, 'stale_write', 'branch_archived', 'session_not_found', 'ref_not_found');

/** The prefix shared by the queue ids of a session and all its forks. */
export const queuePrefixOf = ({ project, sessionId }: Address): string =>
  digest(project, idPrefixOf(sessionId));

export const queueOf = (address: Address): string =>
  queuePrefixOf(address) + digest(address.sessionId);

/** Delivers batches in order, with one queue for each session. A batch is written to disk before it is first sent. */
export class Outbox {
  private readonly draining = new Map<string, Promise<void>>();
  private readonly retries = new Map<string, NodeJS.Timeout>();
  /** The ids of the queues for which the server is unreachable or slow. `post` does not wait for their batches to be sent. */
  private readonly unavailable = new Set<string>();
  private readonly onRefusal = new Map<string, (error: Error) => void>();

  constructor(
    private readonly spool: Spool,
    private readonly deliver: (batch: Batch) => Promise<void>,
  ) {}

  /** Resolves when the server has stored the batch or, if the server is unavailable, when the batch is on disk. */
  async post(batch: Batch): Promise<void> {
    const queue = queueOf(batch);
    const text = JSON.stringify(batch);
    try {
      await this.spool.put(queue, batch.id, text);
    } catch (error) {
      warn('ANABRANCH_NO_SPOOL', `A batch is sent without a copy in the spool. ${String(error)}`);
      return this.enqueue(queue, async () => {
        await this.sendWaiting(queue);
        await this.deliver(batch);
      });
    }
    if (this.unavailable.has(queue)) return;

    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve, reject) => {
      timer = setTimeout(() => {
        this.unavailable.add(queue);
        resolve();
      }, MAX_WAIT_MS);
      this.onRefusal.set(batch.id, reject);
      this.drain(queue)
        .catch((error: unknown) => {
          if (!isUnavailable(error)) throw error;
        })
        .then(resolve, reject);
    }).finally(() => {
      clearTimeout(timer);
      this.onRefusal.delete(batch.id);
    });
  }

  /** Sends the batches of all queues whose ids begin with `start`. After a failure it goes on, unless the server is down. */
  async flush(start = ''): Promise<void> {
    const waiting = (await this.spool.waiting(start)).map((name) => name.replace(/\..*/, ''));
    const busy = [...this.draining.keys()].filter((queue) => queue.startsWith(start));
    const failures: unknown[] = [];
    for (const queue of new Set([...waiting, ...busy])) {
      await this.drain(queue).catch((error: unknown) => failures.push(error));
      if (failures.some(isUnavailable)) break;
    }
    if (failures.length > 0) throw failures[0];
  }

  /** Sends, in the background, the batches that earlier processes left waiting on disk. */
  recover(): void {
    this.flush().catch((error: unknown) => {
      if (isUnavailable(error)) setTimeout(() => this.recover(), RETRY_MS).unref();
      else warn('ANABRANCH_UNDELIVERED', `Batches are waiting in the spool. ${String(error)}`);
    });
  }

  /** Runs `remove` while the queue is sending nothing, and then deletes the queue's remaining batches. */
  discard(queue: string, remove: () => Promise<void>): Promise<void> {
    return this.enqueue(queue, async () => {
      await remove();
      await this.spool.clear(queue);
    });
  }

  private drain(queue: string): Promise<void> {
    return this.enqueue(queue, async () => {
      clearTimeout(this.retries.get(queue));
      this.retries.delete(queue);
      try {
        // Send again after an outage, because `post` did not start a delivery for batches that arrived during it.
        do await this.sendWaiting(queue);
        while (this.unavailable.delete(queue));
      } catch (error) {
        if (isUnavailable(error)) this.retryLater(queue);
        else this.unavailable.delete(queue);
        throw error;
      }
    });
  }

  private retryLater(queue: string): void {
    this.unavailable.add(queue);
    const retry = (): void => void this.drain(queue).catch(() => undefined);
    this.retries.set(queue, setTimeout(retry, RETRY_MS).unref());
  }

  private async sendWaiting(queue: string): Promise<void> {
    for (const name of await this.spool.waiting(queue)) {
      const text = await this.spool.read(name);
      if (text === undefined) continue;
      let batch: Batch | undefined;
      try {
        batch = JSON.parse(text) as Batch;
        await this.deliver(batch);
        await this.spool.remove(name);
      } catch (error) {
        if (!isFinal(error)) throw error;
        // Do not show the JSON parser's message, because it would quote the conversation.
        const reason = batch ? error.message : 'The file is damaged.';
        const path = await this.spool.setAside(name);
        warn('ANABRANCH_REFUSED', `A batch cannot be stored, and is kept as ${path}. ${reason}`);
        if (batch) this.onRefusal.get(batch.id)?.(error);
      }
    }
  }

  private enqueue(queue: string, work: () => Promise<void>): Promise<void> {
    const done = (this.draining.get(queue) ?? Promise.resolve()).then(work, work);
    const forget = (): void => {
      if (this.draining.get(queue) === done) this.draining.delete(queue);
    };
    this.draining.set(queue, done);
    done.then(forget, forget);
    return done;
  }
}
