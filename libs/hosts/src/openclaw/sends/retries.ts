// Stops OpenClaw from retrying an undelivered message after a restore has undone the turn that wrote it. OpenClaw
// retries from its queue without calling any hook. So each queued message is recorded in the store as a pending side
// effect, and is removed from the queue once a restore has cancelled that record.

import { setTimeout as sleep } from 'node:timers/promises';
import { sendReport, within, type Ask } from './asking.js';
import type { Delivery, DeliveryQueue } from './delivery-queue.js';
import { hasSameText, isSameAddress, type Message, type Outbox } from './outbox.js';
import type { Outcome } from './protocol.js';
import type { Origin } from './runs.js';

const PAUSE_MS = 500;
const ANSWER_MS = 3000;
/** How long to poll OpenClaw's retry queue after a message is sent. One that is not queued by then never will be. */
const WATCH_MS = 30_000;

type Queue = Pick<DeliveryQueue, 'list' | 'withhold'>;

interface Waiting {
  readonly delivery: Delivery;
  readonly origin: Origin;
  /** `free`: the message may be sent. `stale`: a restore has undone it. `unknown`: it is held until the store answers. */
  status: 'free' | 'unknown' | 'stale';
  mayHaveEffect: boolean;
  pendingUpdate?: Promise<true> | undefined;
  isWithheld?: boolean;
  outcome?: Outcome;
  /** Set if the message was gone from OpenClaw's queue at the last poll. Its outcome may still arrive before the next. */
  hasLeft?: boolean;
}

const messagesOf = ({ channel, to, mirror, session, preparedBatch }: Delivery): Message[] =>
  preparedBatch.entries.flatMap(({ payload }) =>
    payload
      ? [{ channel, to, sessionKey: mirror?.sessionKey ?? session?.key, text: payload.text ?? '' }]
      : [],
  );

export class Retries {
  private readonly waiting = new Map<string, Waiting>();
  /** Only the Gateway retries sends, so this is unset in OpenClaw's other processes. */
  private queue: Queue | undefined;
  private warn: (error: unknown) => void = () => undefined;
  private watchUntil = 0;
  private isWatching = false;

  constructor(
    private readonly ask: Ask,
    private readonly outbox: Outbox,
  ) {}

  /** Checks for restores made while OpenClaw was down. OpenClaw resumes its queue only when this has resolved. */
  async start(queue: Queue, warn: (error: unknown) => void): Promise<void> {
    [this.queue, this.warn] = [queue, warn];
    await this.poll(true);
    this.watch();
  }

  stop(): void {
    this.queue = undefined;
  }

  /** Keeps polling the queue until it has been empty for `WATCH_MS`. */
  watch(): void {
    this.watchUntil = Date.now() + WATCH_MS;
    if (this.isWatching) return;
    this.isWatching = true;
    void (async () => {
      while (this.queue && Date.now() < this.watchUntil) {
        await sleep(PAUSE_MS, undefined, { ref: false });
        await this.poll();
      }
      this.isWatching = false;
    })();
  }

  /** Records the outcome of a retried send. Returns false if the message is not one of the waiting ones. */
  recordOutcome(message: Message, outcome: Outcome): boolean {
    const isIt = (one: Message): boolean =>
      one.channel === message.channel && isSameAddress(one, message) && hasSameText(one, message);
    const found = [...this.waiting.values()].find(
      (one) => !one.outcome && messagesOf(one.delivery).some(isIt),
    );
    if (found) found.outcome = outcome;
    return found !== undefined;
  }

  /** Reads OpenClaw's retry queue, and holds back the messages that a restore has or may have undone. Never rejects. */
  async poll(isStarting = false): Promise<void> {
    const { queue } = this;
    if (!queue) return;
    try {
      const deliveries = await queue.list();
      if (deliveries.length + this.waiting.size > 0) this.watchUntil = Date.now() + WATCH_MS;
      this.forgetAllBut(new Set(deliveries.map(({ id }) => id)));
      await Promise.all(
        deliveries.map(async (delivery) => {
          const waiting = this.waiting.get(delivery.id) ?? this.track(delivery, isStarting);
          if (waiting) await this.withholdIfNeeded(waiting, queue);
        }),
      );
    } catch (error) {
      this.warn(error);
    }
  }

  private forgetAllBut(ids: ReadonlySet<string>): void {
    for (const [id, waiting] of this.waiting) {
      const { origin, outcome, hasLeft } = waiting;
      waiting.hasLeft = !ids.has(id);
      if (!waiting.hasLeft || !hasLeft) continue;
      this.waiting.delete(id);
      sendReport(this.ask, origin.sessionKey, { step: 'forget', delivery: id, outcome });
    }
  }

  private track(delivery: Delivery, isStarting: boolean): Waiting | undefined {
    const { id, retryCount, availableAt = 0, enqueuedAt, session, mirror } = delivery;
    const isFirstAttempt = retryCount === 0 && availableAt > Date.now();
    if (isFirstAttempt && !isStarting) return undefined;
    let origin: Origin | undefined;
    for (const message of messagesOf(delivery)) {
      const send = this.outbox.find(message, (one) => one.isDispatched);
      if (send) this.outbox.report(send, { failed: true });
      origin ??= send?.origin;
    }
    const sessionKey = session?.key ?? mirror?.sessionKey;
    if (sessionKey !== undefined) origin ??= { sessionKey, startedAt: enqueuedAt };
    if (!origin) return undefined;
    const waiting: Waiting = { delivery, origin, status: 'free', mayHaveEffect: isStarting };
    this.waiting.set(id, waiting);
    return waiting;
  }

  private async withholdIfNeeded(waiting: Waiting, queue: Queue): Promise<void> {
    if (waiting.origin.isStale) waiting.status = 'stale';
    if (waiting.status !== 'stale') {
      waiting.pendingUpdate ??= this.update(waiting);
      const isAnswered = await within(ANSWER_MS, waiting.pendingUpdate);
      if (!isAnswered && waiting.mayHaveEffect) waiting.status = 'unknown';
    }
    if (waiting.status === 'free' || waiting.isWithheld) return;
    waiting.isWithheld = true;
    await new Promise<void>((resolve) => {
      const mustDrop = async (): Promise<boolean> => {
        // OpenClaw can no longer send this message, so the caller need not wait for the store to come back.
        resolve();
        while (this.queue && waiting.status === 'unknown') await sleep(PAUSE_MS);
        return waiting.status === 'stale';
      };
      void queue
        .withhold(waiting.delivery.id, mustDrop)
        .catch(this.warn)
        .finally(() => {
          waiting.isWithheld = false;
          resolve();
        });
    });
  }

  private async update(waiting: Waiting): Promise<true> {
    const { id, channel, to } = waiting.delivery;
    const { sessionKey, fence, startedAt } = waiting.origin;
    const send = { payload: { channel, to }, fence, ageMs: Date.now() - startedAt };
    const answer = await this.ask(sessionKey, { step: 'watch', delivery: id, ...send });
    if (!answer.failed) waiting.mayHaveEffect = answer.effect !== undefined;
    if (answer.isStale) waiting.status = 'stale';
    else waiting.status = answer.failed && waiting.mayHaveEffect ? 'unknown' : 'free';
    waiting.pendingUpdate = undefined;
    return true;
  }
}
