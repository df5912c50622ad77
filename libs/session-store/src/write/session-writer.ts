import {
  decide,
  Problem,
  revisionOf,
  type Caller,
  type Decision,
  type NewEvent,
  type Outcome,
  type Session,
} from '#domain';
import { LogError, type EventLog, type NewRecord } from '#event-log';
import type { Chunks } from '../records/chunks.js';
import { draftsOf, MAX_COMMIT_BYTES, recordsOf } from '../records/commit-records.js';
import { appendReliably } from '../records/reliable-append.js';
import { stillImporting, type Head, type SessionCache } from '../load/session-loader.js';
import { Spill } from './overflow-chunks.js';
import { sessionStream } from '../records/streams.js';
import { Turns } from './writer-backoff.js';

export interface Executed {
  readonly outcome: Outcome;
  /** What was stored: nothing for a retry, or when there was nothing to do. */
  readonly events: readonly NewEvent[];
  /** The session just after the command, or as it stood when a retry arrived. */
  readonly session: Session;
}

interface Waiting {
  readonly caller: Caller;
  readonly decision: Decision;
  readonly resolve: (executed: Executed) => void;
  readonly reject: (error: unknown) => void;
  readonly spill: Spill;
  conflictingSince?: number;
}

/** The events of one append, which may be of several commands. */
export interface Commit {
  readonly before: Head;
  readonly after: Head;
  readonly events: readonly NewEvent[];
}

interface Batch extends Commit {
  readonly records: readonly NewRecord[];
  /** One for each command taken. A refusal too only holds once what it was decided on is stored. */
  readonly answers: readonly (() => void)[];
}

export interface WriterOptions {
  readonly now: () => number;
  readonly conflictDeadlineMs: number;
  readonly onCommit: (commit: Commit) => void;
  readonly onConflict: () => void;
}

/** Load, decide, append, and on a conflict do it again. Commands that wait together share an append. */
export class SessionWriter {
  private readonly queues = new Map<string, Waiting[]>();

  constructor(
    private readonly log: EventLog,
    private readonly cache: SessionCache,
    private readonly chunks: Chunks,
    private readonly options: WriterOptions,
  ) {}

  execute(key: string, caller: Caller, decision: Decision): Promise<Executed> {
    return new Promise((resolve, reject) => {
      const waiting = { caller, decision, resolve, reject, spill: new Spill(this.chunks) };
      const queue = this.queues.get(key);
      if (queue) queue.push(waiting);
      else void this.drain(key, [waiting]);
    });
  }

  private async drain(key: string, queue: Waiting[]): Promise<void> {
    this.queues.set(key, queue);
    const turns = new Turns(this.cache.known(key));
    while (queue.length > 0) {
      let taken = queue.length;
      try {
        const known = this.cache.known(key);
        const assumed = turns.begin(known);
        const before = assumed ?? (await this.cache.current(key));
        if (known && before !== known) turns.sawRival();
        const batch = await this.decideBatch(before, queue);
        const { after, records, answers } = batch;
        // With nothing to append, nothing would show that the answers rest on an old head.
        if (assumed && records.length === 0) continue;

        taken = answers.length;
        const expected = revisionOf(before.session);
        const result =
          records.length > 0 &&
          (await appendReliably(this.log, sessionStream(key), expected, records));
        if (result === 'conflict') {
          this.options.onConflict();
          this.giveUpOnOverdue(queue, taken);
          await turns.lost();
          continue;
        }
        this.cache.remember(after);
        queue.splice(0, taken);
        for (const answer of answers) answer();
        taken = 0;
        if (!result) continue;
        turns.won(after);
        this.options.onCommit(batch);
        if (queue.length > 0) await turns.giveWay();
      } catch (error) {
        for (const { reject } of queue.splice(0, taken)) reject(error);
        if (!(error instanceof LogError)) continue;
        // Each further round would only wait for the same store to fail again.
        for (const { reject } of queue.splice(0))
          reject(new LogError('unavailable', error.message));
      }
    }
    this.queues.delete(key);
  }

  private async decideBatch(before: Head, queue: readonly Waiting[]): Promise<Batch> {
    let head = before;
    let bytes = 0;
    const records: NewRecord[] = [];
    const all: NewEvent[] = [];
    const answers: (() => void)[] = [];

    for (const { caller, decision, resolve, reject, spill } of [...queue]) {
      if (bytes > MAX_COMMIT_BYTES) break;
      try {
        await spill.eraseOutdated(before.session);
        const { session, events, outcome } = decide(
          head.session,
          decision,
          caller,
          this.options.now(),
        );
        if (head.isPartial && events.some(({ type }) => type !== 'SessionDeleted'))
          throw stillImporting();
        const drafts = draftsOf(events, caller.request, head.hash);
        const commit = await recordsOf(drafts, (content) => spill.store(session, content));
        const last = drafts.at(-1);
        if (last) head = { session, hash: last.frame.hash };
        bytes += commit.bytes;
        for (const record of commit.records) records.push(record);
        for (const event of events) all.push(event);
        answers.push(() => resolve({ outcome, events, session }));
      } catch (error) {
        if (error instanceof LogError) throw error;
        answers.push(() => reject(error));
      }
    }
    return { before, after: head, events: all, records, answers };
  }

  private giveUpOnOverdue(queue: Waiting[], taken: number): void {
    const now = this.options.now();
    const overdue = queue
      .slice(0, taken)
      .filter(
        (waiting) => now - (waiting.conflictingSince ??= now) >= this.options.conflictDeadlineMs,
      );
    for (const { reject } of queue.splice(0, overdue.length)) {
      reject(
        new Problem(
          'unavailable',
          'Other processes kept writing to the session. Nothing was written: try again.',
        ),
      );
    }
  }
}
