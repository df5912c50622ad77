import { edited } from '../edits.js';
import {
  checkAppendSize,
  MAX_APPEND_BYTES,
  NO_STREAM,
  sizeOf,
  type NewRecord,
  type RecordEdit,
  type RecordEdits,
} from '../event-log.js';
import type { CurrentGenerations } from './current-generations.js';
import type { Directory, Listing } from './directory.js';
import type { Feed } from './feed.js';
import {
  asInLog,
  copyOf,
  FIRST_GENERATION,
  isSeal,
  nameOf,
  sealOf,
  type Generation,
} from './generations.js';
import type { Streams } from './streams.js';

/** EventStoreDB limits a read only by its number of records, so that number follows the size of those read before. */
const BYTES_PER_READ = 4 * MAX_APPEND_BYTES;
const FIRST_READ = 16;
const MAX_RECORDS_PER_READ = 256;

type Edits = ReadonlyMap<number, RecordEdit>;

function* inAppends(records: readonly NewRecord[]): Generator<NewRecord[]> {
  let [batch, bytes] = [[] as NewRecord[], 0];
  for (const record of records) {
    if (batch.length > 0 && bytes + sizeOf(record) > MAX_APPEND_BYTES) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(record);
    bytes += sizeOf(record);
  }
  if (batch.length > 0) yield batch;
}

/**
 * Removes bytes from streams, by moving a stream to a new generation where that is needed. Any number of processes may
 * copy one generation at a time. Only one of them can seal it, and the others start again from the winner's generation.
 */
export class Mover {
  constructor(
    private readonly streams: Streams,
    private readonly directory: Directory,
    private readonly current: CurrentGenerations,
    private readonly feed: Feed,
  ) {}

  async overwrite(stream: string, given: RecordEdits): Promise<void> {
    // The edits are kept, because a move may have to start again.
    const edits = new Map<number, RecordEdit>();
    for await (const edit of given) edits.set(edit.revision, edit);
    for (let isDone = false; !isDone;) {
      const listing = await this.directory.read(stream);
      // Even if the current generation is edited already, a candidate may have the old bytes, and could still become
      // current. A move rules that out, and makes the candidate outdated, so that it is removed.
      const mustMove = (await this.wouldChange(stream, edits)) || listing.candidates.length > 0;
      isDone = !mustMove || (await this.move(stream, listing, edits));
    }
    await this.removeOutdated(stream);
  }

  async truncate(stream: string, revision: number): Promise<void> {
    const before = Math.min(revision, await this.current.lastRevision(stream));
    for (let truncated: Generation | undefined; ;) {
      const listing = await this.directory.read(stream);
      const { current, candidates } = listing;
      if (current.number !== truncated?.number) {
        await this.streams.truncate(nameOf(stream, current), before - current.base);
        truncated = current;
      } else if (candidates.length > 0) {
        // A candidate may have the truncated records. It can be removed only once it can no longer become current.
        await this.move(stream, listing, new Map());
      } else return this.removeOutdated(stream, listing);
    }
  }

  /** Whether the edits have not all been applied yet. Throws if one of them would make a record too large. */
  private async wouldChange(stream: string, edits: Edits): Promise<boolean> {
    const revisions = [...edits.keys()];
    let changes = false;
    for (let start = 0; start < revisions.length; start += FIRST_READ) {
      const records = await this.current.fetch(stream, revisions.slice(start, start + FIRST_READ));
      for (const record of records) {
        const after = edited(record, edits.get(record.revision));
        checkAppendSize([after]);
        changes ||=
          after.header !== record.header || Buffer.compare(after.payload, record.payload) !== 0;
      }
    }
    return changes;
  }

  /** Returns false if another move or a truncation got in the way. */
  private async move(stream: string, listing: Listing, edits: Edits): Promise<boolean> {
    const { current, candidates, revision } = listing;
    const name = nameOf(stream, current);
    const [[first], last] = [await this.streams.read(name, 0, 1), await this.streams.last(name)];
    if (!first || !last) return true;
    // Only one process can write the directory's next record, so a number that is made from its revision is unique.
    // The new generation's number is that revision plus 1, because the stream's first generation already has the number 0.
    const listedAt = revision + 1;
    const candidate = { number: listedAt + 1, base: current.base + first.revision };
    const sealAfter = listing.sealAfter ?? last.revision;
    const isListed = await this.directory.write(stream, {
      ...listing,
      candidates: [...candidates, candidate],
      sealAfter,
    });
    return isListed && this.copyAndSeal(stream, current, candidate, edits);
  }

  private async copyAndSeal(
    stream: string,
    from: Generation,
    to: Generation,
    edits: Edits,
  ): Promise<boolean> {
    const [source, target] = [nameOf(stream, from), nameOf(stream, to)];
    for (let [next, limit] = [to.base, FIRST_READ]; ;) {
      const stored = await this.streams.readWhole(source, next - from.base, limit);
      const page = stored.map((record) => asInLog(record, from));
      if (page.some((record, at) => isSeal(record) || record.revision !== next + at)) return false;

      const copies = page.map((record) => copyOf(edited(record, edits.get(record.revision))));
      for (const batch of inAppends(copies)) {
        if ((await this.streams.append(target, next - 1 - to.base, batch)) === 'conflict')
          return false;
        next += batch.length;
      }
      if (page.length === limit) {
        const bytes = copies.reduce((sum, record) => sum + sizeOf(record), 0);
        limit = Math.min(Math.ceil((limit * BYTES_PER_READ) / bytes), MAX_RECORDS_PER_READ);
        continue;
      }
      const result = await this.streams.append(source, next - 1 - from.base, [sealOf(next, to)]);
      if (result === 'appended') return true;
    }
  }

  private async removeOutdated(stream: string, known?: Listing): Promise<void> {
    const listing = known ?? (await this.directory.read(stream));
    const { current, outdated } = listing;
    if (current.number === 0) return;
    if (outdated.length > 0) await this.feed.noteMove(stream, current.number);
    // The first generation is always checked, because a release that knows nothing of seals may have appended to it.
    for (const generation of [FIRST_GENERATION, ...outdated.filter(({ number }) => number > 0)])
      await this.empty(nameOf(stream, generation), current);
    if (outdated.length === 0) return;
    if (!(await this.directory.write(stream, { ...listing, outdated: [] })))
      await this.removeOutdated(stream);
  }

  /** Leaves only a seal in a generation. That also stops a process which is still copying into it. */
  private async empty(name: string, current: Generation): Promise<void> {
    for (;;) {
      const last = await this.streams.last(name);
      if (last && isSeal(last)) return this.streams.truncate(name, last.revision);
      const revision = last?.revision ?? NO_STREAM;
      await this.streams.append(name, revision, [sealOf(revision + 1, current)]);
    }
  }
}
