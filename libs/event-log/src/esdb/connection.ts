import { setTimeout as sleep } from 'node:timers/promises';
import { NotLeaderError } from '@eventstore/db-client';
import pLimit from 'p-limit';
import { LogError } from '../event-log.js';
import type { EsdbAddress } from './address.js';
import { Driver } from './driver.js';
import { failure, permanentFailure, wasNeverSent } from './failures.js';
import { findOrCreateOrigin, type Origin } from './origin.js';

const PAUSE_MS = 100;

export type CallKind = 'bodies' | 'read' | 'last' | 'write';

export interface Link {
  readonly driver: Driver;
  readonly origin: Origin;
  /** Aborted when this connection to the server is discarded after a failure. */
  readonly lost: AbortController;
}

/**
 * Keeps a connection (a `Link`) to the EventStoreDB cluster's leader. The driver would stay with a frozen node until its
 * keep-alive failed, so after any failure the link is discarded, and calls wait for a new link that has answered a read.
 */
export class Connection {
  private current: Promise<Link> | undefined;
  private origin: Origin | undefined;
  private closed = false;
  /**
   * Limits the concurrent reads of each kind. A connection carries 100 calls, and further calls would queue until they timed out.
   * With a limit per kind, large reads delay neither commands nor the server's readiness check.
   */
  private readonly limits = { bodies: pLimit(32), read: pLimit(48), last: pLimit(8) };

  constructor(
    private readonly address: EsdbAddress,
    private readonly originStream: string,
  ) {}

  async identity(): Promise<string> {
    return (this.origin ?? (await this.link()).origin).id;
  }

  link(): Promise<Link> {
    return (this.current ??= this.connect().catch((error: unknown) => {
      this.current = undefined;
      throw error;
    }));
  }

  /** Runs `work`, and retries once on a new connection. A write that may have reached the server is not retried. */
  async use<Result>(kind: CallKind, work: (link: Link) => Promise<Result>): Promise<Result> {
    for (let failures = 0; ;) {
      const link = await this.link();
      const attempt = async (): Promise<{ result: Result } | undefined> => {
        // If the connection was discarded while this call was queued, retry on the next one without counting a failure.
        if (link.lost.signal.aborted) return undefined;
        try {
          return { result: await work(link) };
        } catch (error) {
          const refusal = permanentFailure(error);
          if (refusal) throw refusal;
          this.discard(link);
          if (kind === 'write' && !wasNeverSent(error)) throw failure('outcome_unknown', error);
          if (++failures === 2) throw failure('unavailable', error);
          return undefined;
        }
      };
      const done = await (kind === 'write' ? attempt() : this.limits[kind](attempt));
      if (done) return done.result;
    }
  }

  close(): void {
    this.closed = true;
    this.current?.then(
      (link) => this.discard(link),
      () => undefined,
    );
  }

  private discard({ driver, lost }: Link): void {
    if (lost.signal.aborted) return;
    this.current = undefined;
    lost.abort();
    driver.close();
  }

  private async connect(): Promise<Link> {
    const { timeoutMs } = this.address;
    const deadline = Date.now() + timeoutMs;
    for (let address = this.address; !this.closed;) {
      let driver: Driver | undefined;
      try {
        driver = new Driver(address);
        // This first read gets two thirds of the usual timeout, so that a frozen node leaves time to try another node.
        const origin = await findOrCreateOrigin(driver, this.originStream, (timeoutMs * 2) / 3);
        this.checkIsSameLog(origin);
        return { driver, origin, lost: new AbortController() };
      } catch (error) {
        driver?.close();
        const refusal = permanentFailure(error);
        if (refusal ?? Date.now() >= deadline) throw refusal ?? failure('unavailable', error);
        const leader = error instanceof NotLeaderError ? error.leader : undefined;
        address = leader
          ? { ...this.address, scheme: 'esdb', hosts: `${leader.address}:${leader.port}` }
          : this.address;
      }
      await sleep(PAUSE_MS);
    }
    throw new LogError('unavailable', 'Anabranch is stopping.');
  }

  private checkIsSameLog(origin: Origin): void {
    if ((this.origin ??= origin).id === origin.id) return;
    throw new LogError(
      'unreadable',
      'EventStoreDB holds another log than when this instance started. Restart Anabranch.',
    );
  }
}
