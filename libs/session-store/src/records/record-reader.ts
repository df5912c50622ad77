import { setImmediate as nextTurn } from 'node:timers/promises';
import type { BodyRef } from '#domain';
import type { EventLog, RecordHead } from '#event-log';
import { MissingData, type Chunks } from './chunks.js';
import {
  FILLER,
  readEvent,
  readHeader,
  splitTexts,
  type Envelope,
  type EventTexts,
  type Frame,
} from './envelope.js';

const PAGE = 1000;
const FIRST_PAGE = 32;
const PAGE_BYTES = 2 ** 20;
const NO_BYTES = new Uint8Array();

interface WantedRange {
  readonly offset: number;
  readonly bytes: number;
  readonly index: number;
}

export interface StoredTexts extends EventTexts {
  readonly frame: Frame;
}

export interface StoredEvent extends StoredTexts {
  readonly event: Envelope;
  readonly hash: string;
  /** The length of the event's stored metadata. */
  readonly characters: number;
}

/** Reads a session's records, and decodes them into events and bodies. */
export class RecordReader {
  constructor(
    private readonly log: EventLog,
    private readonly chunks: Chunks,
  ) {}

  /**
   * Yields a stream's records from a revision on, in pages, and lets the event loop run between pages. Each page has as many
   * records as would fit in `PAGE_BYTES` if they were like those of the page before it.
   */
  async *pages(stream: string, from: number, most = PAGE): AsyncGenerator<RecordHead[]> {
    for (let [next, size] = [from, Math.min(most, FIRST_PAGE)]; ;) {
      const page = await this.log.read(stream, next, size);
      const last = page.at(-1);
      if (!last) return;
      const bytes = page.reduce((sum, { header }) => sum + header.length, 1);
      yield page;
      if (page.length < size) return;
      next = last.revision + 1;
      size = Math.min(most, Math.ceil((size * PAGE_BYTES) / bytes));
      await nextTurn();
    }
  }

  async texts(record: RecordHead): Promise<StoredTexts> {
    const { frame, inlineText } = readHeader(record.header);
    const text = frame.envelope
      ? (await this.chunks.readAll(frame.envelope)).toString()
      : inlineText;
    return { frame, ...splitTexts(frame, text) };
  }

  async decode(record: RecordHead): Promise<StoredEvent> {
    if (record.header === FILLER) throw new MissingData();
    const texts = await this.texts(record);
    const { frame, envelope, annex = '' } = texts;
    // Only the frame says who imported an event, because a bundle's author can put anything into an envelope.
    const event = Object.assign(readEvent(texts, frame.digest), { imported: frame.imported });
    return { ...texts, event, hash: frame.hash, characters: envelope.length + annex.length };
  }

  /** Returns an empty list if a large event that was stored in pieces has lost one, as when its session is being deleted. */
  async decodeAll(records: readonly RecordHead[]): Promise<StoredEvent[]> {
    const events: StoredEvent[] = [];
    try {
      for (const record of records) events.push(await this.decode(record));
    } catch (error) {
      if (!(error instanceof MissingData)) throw error;
      return [];
    }
    return events;
  }

  /** The bytes that are stored at `refs`, which are zeros if they were erased. Each record that holds some is read once. */
  async bodies(stream: string, refs: readonly BodyRef[]): Promise<Uint8Array[]> {
    const wanted = new Map<number, WantedRange[]>();
    refs.forEach(({ revision, offset, bytes }, index) => {
      const ranges = wanted.get(revision);
      if (ranges) ranges.push({ offset, bytes, index });
      else wanted.set(revision, [{ offset, bytes, index }]);
    });
    const revisions = [...wanted.keys()].sort((a, b) => a - b);
    const bodies = new Array<Uint8Array>(refs.length);
    const put = ({ bytes, index }: WantedRange, body: Uint8Array): void => {
      if (body.length !== bytes) throw new MissingData();
      bodies[index] = body;
    };

    for (let start = 0; start < revisions.length; start += PAGE) {
      if (start > 0) await nextTurn();
      const page = revisions.slice(start, start + PAGE);
      const records = await this.log.fetch(stream, page);
      if (records.length !== page.length) throw new MissingData();
      const inChunks: number[] = [];
      for (const { revision, payload } of records) {
        if (payload.length === 0) inChunks.push(revision);
        else
          for (const range of wanted.get(revision) ?? [])
            put(range, payload.subarray(range.offset, range.offset + range.bytes));
      }
      if (inChunks.length === 0) continue;

      const heads = await this.log.fetchHeads(stream, inChunks);
      if (heads.length !== inChunks.length) throw new MissingData();
      for (const { revision, header } of heads) {
        const ranges = wanted.get(revision) ?? [];
        const chunks = readHeader(header).frame.payload;
        const found = chunks && (await this.chunks.readRanges(chunks, ranges));
        for (const [at, range] of ranges.entries()) put(range, found?.[at] ?? NO_BYTES);
      }
    }
    return bodies;
  }
}
