import { isErased, revisionOf, type Session } from '#domain';
import type { EventLog, RecordEdit } from '#event-log';
import type { SessionLoader } from '../load/session-loader.js';
import { CHUNK_BYTES, chunkHeaderIn, MissingData, partsOf } from '../records/chunks.js';
import type { ByteRange } from '../records/chunks.js';
import { FILLER, readHeader, writeHeader, type ChunkRef } from '../records/envelope.js';
import { letOthersRun } from '../records/pacing.js';
import type { RecordReader, StoredEvent } from '../records/record-reader.js';
import { storedBodiesOf } from '../records/salts.js';
import { chunkStream, sessionStream } from '../records/streams.js';
import { afterErasure } from './erased-header.js';

/** EventStoreDB sends a record's payload even if only its header is wanted, so few records are read at once. */
const RECORDS_AT_ONCE = 16;

/** The ranges to overwrite with zeros, by the revision of their chunk. */
type ChunkRanges = Map<number, ByteRange[]>;

function addRange(ranges: ChunkRanges, chunks: ChunkRef, range: ByteRange): void {
  for (const { revision, ...part } of partsOf(chunks, range))
    if (!ranges.get(revision)?.push(part)) ranges.set(revision, [part]);
}

/** Returns the edit of one event's record, and adds to `inChunks` what has to be overwritten elsewhere. */
function editOf(session: Session, stored: StoredEvent, inChunks: ChunkRanges): RecordEdit {
  const { event, frame, envelope } = stored;
  const { revision } = event;
  const zeroed = storedBodiesOf(event)
    .filter(({ ref }) => isErased(session, ref))
    .flatMap(({ ref, salt }) => (salt ? [ref, salt] : [ref]));
  if (frame.payload) for (const range of zeroed.splice(0)) addRange(inChunks, frame.payload, range);

  const erased = session.erased?.headers.get(revision);
  if (!erased) return { revision, zeroed };
  if (erased.annex && frame.annex && frame.envelope)
    addRange(inChunks, frame.envelope, {
      offset: Buffer.byteLength(envelope) + 1,
      bytes: Infinity,
    });
  const left = afterErasure(stored, erased);
  return { revision, zeroed, header: writeHeader(left.frame, left) };
}

/** An erasure's event only hides a text from readers. This class overwrites the text's bytes in the event log. */
export class ErasedBytes {
  constructor(
    private readonly log: EventLog,
    private readonly records: RecordReader,
    private readonly loader: SessionLoader,
  ) {}

  /** Covers the erasures after the revision `since`. It is safe to repeat, and must be repeated if it is interrupted. */
  async remove(session: Session, since: number): Promise<void> {
    if ((session.erasedAt ?? -1) <= since) return;
    try {
      const inChunks: ChunkRanges = new Map();
      const revisions = await this.namedSince(session, since);
      if (revisions.length > 0)
        await this.log.overwrite(
          sessionStream(session.key),
          this.edits(session, revisions, inChunks),
        );
      await this.zeroChunks(session, inChunks);
    } catch (error) {
      throw await this.loader.explainFailure(session, error);
    }
  }

  /** The revisions of the events that those erasures change, in ascending order. */
  private async namedSince(session: Session, since: number): Promise<number[]> {
    const erasures = [...session.jobs.values()]
      .filter(({ kind, requested }) => kind === 'erase' && requested.revision > since)
      .map(({ requested }) => requested.revision);
    const named = new Set<number>();
    for await (const { event } of this.eventsAt(session, erasures)) {
      if (event.type !== 'BodiesErased') continue;
      for (const { revision, supersedes } of event.data.replaced)
        named.add(supersedes?.revision ?? revision);
      for (const { revision } of event.data.headers) named.add(revision);
    }
    return [...named].sort((a, b) => a - b);
  }

  private async *edits(
    session: Session,
    revisions: readonly number[],
    inChunks: ChunkRanges,
  ): AsyncGenerator<RecordEdit> {
    for await (const stored of this.eventsAt(session, revisions))
      yield editOf(session, stored, inChunks);
  }

  private async *eventsAt(
    { key }: Session,
    revisions: readonly number[],
  ): AsyncGenerator<StoredEvent> {
    for (let start = 0; start < revisions.length; start += RECORDS_AT_ONCE) {
      const wanted = revisions.slice(start, start + RECORDS_AT_ONCE);
      const records = await this.log.fetchHeads(sessionStream(key), wanted);
      if (records.length < wanted.length) throw new MissingData();
      for (const record of records) yield await this.records.decode(record);
      await letOthersRun();
    }
  }

  /** Also overwrites the chunks of commands that were never committed, since they may hold the erased text too. */
  private async zeroChunks(session: Session, ranges: ChunkRanges): Promise<void> {
    const stream = chunkStream(session.key, session.deletions.length);
    const unused = new Set<number>();
    for await (const page of this.records.pages(stream, 0, RECORDS_AT_ONCE)) {
      for (const { revision, header } of page)
        if ((chunkHeaderIn(header).erasedAt ?? -1) < (session.erasedAt ?? -1)) unused.add(revision);
    }
    if (unused.size > 0) for await (const used of this.chunksInUse(session)) unused.delete(used);
    for (const revision of unused) ranges.set(revision, [{ offset: 0, bytes: CHUNK_BYTES }]);

    const edits = Array.from(ranges, ([revision, zeroed]) => ({ revision, zeroed }));
    edits.sort((a, b) => a.revision - b.revision);
    if (edits.length > 0) await this.log.overwrite(stream, edits);
  }

  private async *chunksInUse(session: Session): AsyncGenerator<number> {
    let next = session.deletions.at(-1)?.revision ?? 0;
    for await (const page of this.records.pages(sessionStream(session.key), next)) {
      for (const { revision, header } of page) {
        if (revision !== next++ || header === FILLER) throw new MissingData();
        const { envelope, payload } = readHeader(header).frame;
        yield* [envelope, payload].flatMap((chunks) => chunks?.revisions ?? []);
      }
    }
    if (next <= revisionOf(session)) throw new MissingData();
  }
}
