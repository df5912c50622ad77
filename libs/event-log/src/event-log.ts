export const STORAGE_FORMAT = 1;

/** The revision of a stream that has never been written. */
export const NO_STREAM = -1;

/** The most that one append may hold, by `sizeOf`. EventStoreDB's default limit is 1 MiB. */
export const MAX_APPEND_BYTES = 1_000_000;

export interface NewRecord {
  /** A UUID. Sending the same ones at the same revision again is how a write is safely retried. */
  readonly id: string;
  readonly type: string;
  /** Small, and read on every load. Well-formed text without NUL. */
  readonly header: string;
  /** Read only when it is asked for. */
  readonly payload: Uint8Array;
}

export interface RecordHead {
  readonly revision: number;
  readonly header: string;
}

export interface RecordPayload {
  readonly revision: number;
  readonly payload: Uint8Array;
}

export interface FeedPage {
  readonly records: readonly (RecordHead & { readonly stream: string })[];
  /** Opaque. Where the next page starts. */
  readonly cursor: string | undefined;
  readonly atEnd: boolean;
}

/** Streams of records with dense revisions from 0. No method throws anything but a `LogError`. */
export interface EventLog {
  /** A UUID that this log was given when it was made, so that views of two logs are never mixed. */
  identity(): Promise<string>;

  /**
   * Writes all of the records durably or none, if `expected` is the stream's last revision. If those
   * very records follow `expected` already, that is a success too, and nothing is written.
   */
  append(stream: string, expected: number, records: readonly NewRecord[]): Promise<AppendResult>;

  /** Up to `limit` records from revision `from` on, or from the first that truncation has left. */
  read(stream: string, from: number, limit: number): Promise<RecordHead[]>;

  /** The payloads of the records at these ascending revisions. Truncated ones are left out. */
  fetch(stream: string, revisions: readonly number[]): Promise<RecordPayload[]>;

  /** As `fetch`, for the headers. */
  fetchHeads(stream: string, revisions: readonly number[]): Promise<RecordHead[]>;

  lastRevision(stream: string): Promise<number>;

  /** The records of the streams whose names start with `prefix`, in the order of their writing. */
  feed(prefix: string, cursor: string | undefined, limit: number): Promise<FeedPage>;

  /** Roughly how much of the log, from 0 to 1, lies before a cursor of the feed. */
  shareBefore(cursor: string): Promise<number>;

  /** Tells of writes, by any process, to the streams with this prefix. Resolves once it is aborted. */
  watch(prefix: string, onWrite: OnWrite, signal: AbortSignal): Promise<void>;

  /** Removes the records before `revision`, but never a stream's last. Numbering carries on. */
  truncate(stream: string, revision: number): Promise<void>;

  close(): Promise<void>;
}

/** `undefined` when the watch starts, or starts again: any stream may have been written before that. */
export type OnWrite = (stream: string | undefined) => void;

export type AppendResult = 'appended' | 'conflict';

export class LogError extends Error {
  override readonly name = 'LogError';

  constructor(
    /** Only after `outcome_unknown` may a failed append have been written. */
    readonly kind:
      'unavailable' | 'outcome_unknown' | 'too_large' | 'unknown_cursor' | 'unreadable' | 'denied',
    message: string,
  ) {
    super(message);
  }

  static unknownCursor(): LogError {
    return new LogError('unknown_cursor', 'The cursor is not from this log.');
  }
}

export function checkStorageFormat(format: number): void {
  if (format <= STORAGE_FORMAT) return;
  throw new LogError(
    'unreadable',
    `The log has storage format ${format}, and this Anabranch reads up to ${STORAGE_FORMAT}. Upgrade Anabranch.`,
  );
}

/** As EventStoreDB counts, with room for an adapter's own framing. */
export function sizeOf({ type, header, payload }: NewRecord): number {
  return 2 * type.length + Buffer.byteLength(header) + payload.length + 16;
}

export function checkAppendSize(records: readonly NewRecord[]): void {
  const bytes = records.reduce((sum, record) => sum + sizeOf(record), 0);
  if (bytes <= MAX_APPEND_BYTES) return;
  throw new LogError('too_large', `An append of ${bytes} bytes is over ${MAX_APPEND_BYTES}.`);
}
