import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  covers,
  cutoffOf,
  expiryOf,
  isPastGrace,
  RevokedTokens,
  type Lineage,
  type Revocation,
} from '#access';
import { namesOf, Problem } from '#domain';
import type { EventLog, RecordHead } from '#event-log';
import { appendReliably, backOff, rethrowAsProblem } from '#session-store';

const STREAM = 'revocations';
const RECORD_VERSION = 1;
const PAGE = 1000;
const APPEND_TRIES = 200;

/**
 * A token is checked against a read of the log that began at most this long ago, and a revocation is acknowledged only
 * this long after it was stored. So from then on it holds on every instance, without a read for each request.
 */
const MAX_AGE_MS = 250;

function revocationIn({ header }: RecordHead): Revocation {
  const { v, ...revocation } = JSON.parse(header) as Revocation & { v: number };
  if (v <= RECORD_VERSION) return revocation;
  throw new Problem(
    'unreadable_store',
    'A revocation was written by a newer Anabranch, so no token can be checked. Upgrade this one.',
  );
}

/** Idempotency keys are kept apart by caller, since callers who share no session share this stream. */
const retryKeyOf = ({ by, request }: Revocation): string | undefined =>
  request && JSON.stringify([...namesOf(by), request.key]);

const isOutdated = (revocation: Revocation): boolean => isPastGrace(expiryOf(revocation));

/** Sleeps until a clock shows a time. A timer alone can fire a little early. */
async function sleepUntil(time: number, clock: () => number): Promise<void> {
  while (clock() < time) await sleep(Math.ceil(time - clock()));
}

/** The revocations of tokens: a stream of the event log, and this process's copy of those that are in force. */
export class Revocations {
  private readonly revoked = new RevokedTokens();
  private readonly byRetryKey = new Map<string, Revocation>();
  /** Unlike `revoked`, it has only what is in the log, so a revocation that a restored backup lacks can be stored again. */
  private readonly storedById = new Map<string, Revocation>();
  private last: RecordHead | undefined;
  private reading: { readonly since: number; readonly done: Promise<void> } | undefined;
  private addedSincePruning = 0;

  constructor(private readonly log: EventLog) {}

  /** Throws if the token is revoked, or if the log cannot be read to find that out. */
  async check(lineage: Lineage): Promise<void> {
    this.checkKnown(lineage);
    await this.refresh();
    this.checkKnown(lineage);
  }

  /** Throws if a revocation that this process has already read ends the token. */
  checkKnown(lineage: Lineage): void {
    const refusal = this.revoked.refusalOf(lineage);
    if (refusal) throw refusal;
  }

  /** Resolves once this process has every revocation that was acknowledged before the call. */
  refresh(): Promise<void> {
    const now = performance.now();
    if (!this.reading || now - this.reading.since >= MAX_AGE_MS)
      this.reading = { since: now, done: this.catchUp().catch(rethrowAsProblem) };
    return this.reading.done;
  }

  /** Stores a revocation, and resolves when it holds on every instance. If it is stored already, it returns that one. */
  async revoke(wanted: Revocation): Promise<Revocation> {
    const revocation = await this.store(wanted).catch(rethrowAsProblem);
    await sleepUntil(performance.now() + MAX_AGE_MS, () => performance.now());
    // A token that is issued after the acknowledgement must not fall under the revocation.
    if (revocation === wanted && wanted.actor !== undefined)
      await sleepUntil(cutoffOf(wanted), Date.now);
    return revocation;
  }

  async list(from: number, limit: number): Promise<{ revision: number; revocation: Revocation }[]> {
    const records = await this.log.read(STREAM, from, limit).catch(rethrowAsProblem);
    return records.map((one) => ({ revision: one.revision, revocation: revocationIn(one) }));
  }

  private async store(revocation: Revocation): Promise<Revocation> {
    const header = JSON.stringify({ v: RECORD_VERSION, ...revocation });
    const record = { id: randomUUID(), type: 'Revocation', header, payload: new Uint8Array() };
    for (let tries = 0; tries < APPEND_TRIES; tries++) {
      await this.catchUp();
      const earlier = this.earlierTryOf(revocation);
      if (earlier) return earlier;
      const ofSameId = this.storedById.get(revocation.id ?? '');
      if (ofSameId && covers(ofSameId, revocation)) return ofSameId;
      const result = await appendReliably(this.log, STREAM, this.last?.revision ?? -1, [record]);
      if (result === 'appended') return revocation;
      await backOff(tries);
    }
    throw new Problem(
      'unavailable',
      'Too many tokens are being revoked at once. Nothing was written: try again.',
    );
  }

  private earlierTryOf(revocation: Revocation): Revocation | undefined {
    const { request } = revocation;
    const earlier = this.byRetryKey.get(retryKeyOf(revocation) ?? '');
    if (!request || !earlier || earlier.request?.digest === request.digest) return earlier;
    throw new Problem(
      'idempotency_mismatch',
      'The Idempotency-Key was used for another revocation. Use a new key for a new request.',
    );
  }

  /** Reads what is new in the stream. Several calls may overlap, since adding a revocation twice does no harm. */
  private async catchUp(): Promise<void> {
    for (let known = this.last; ;) {
      const page = await this.log.read(STREAM, known?.revision ?? 0, PAGE);
      // If the last known record is gone, a backup has been restored, and its revisions will be used again.
      if (known && page[0]?.header !== known.header) {
        known = undefined;
        this.byRetryKey.clear();
        this.storedById.clear();
        continue;
      }
      for (const record of page.slice(known ? 1 : 0)) this.add(revocationIn(record));
      this.last = known = page.at(-1);
      if (page.length < PAGE) return;
    }
  }

  private add(revocation: Revocation): void {
    if (isOutdated(revocation)) return;
    this.revoked.add(revocation);
    if (revocation.id !== undefined) this.storedById.set(revocation.id, revocation);
    const key = retryKeyOf(revocation);
    if (key !== undefined) this.byRetryKey.set(key, revocation);
    if (++this.addedSincePruning < PAGE + this.revoked.size / 2) return;
    this.addedSincePruning = 0;
    this.revoked.forget(isOutdated);
    for (const index of [this.byRetryKey, this.storedById])
      for (const [name, one] of index) if (isOutdated(one)) index.delete(name);
  }
}
