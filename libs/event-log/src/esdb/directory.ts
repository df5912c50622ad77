import { NO_STREAM } from '../event-log.js';
import {
  FIRST_GENERATION,
  generationAfter,
  internalRecord,
  isSeal,
  nameOf,
  type Generation,
} from './generations.js';
import type { StoredHead } from './records.js';
import type { Streams } from './streams.js';

const RECORDS_PER_READ = 100;

/** The generations of a stream that may hold data. */
export interface Listing {
  /** The revision of the directory's record that this listing was read from. */
  readonly revision: number;
  readonly current: Generation;
  /** Copies of `current` that are being written, or were cut short. Any of them may still become the next generation. */
  readonly copies: readonly Generation[];
  /** If there are copies: a revision of `current`'s own stream that its seal must come after. */
  readonly sealAfter?: number;
  /** Generations that will never be read again, and have to be truncated. */
  readonly outdated: readonly Generation[];
}

const directoryOf = (stream: string): string => `~generations-${stream}`;

/**
 * Lists the generations of each stream that has been overwritten, as the last record of a stream of its own. A copy is
 * listed before it is written, so no crash can leave text that nothing refers to.
 */
export class Directory {
  constructor(private readonly streams: Streams) {}

  async read(stream: string): Promise<Listing> {
    const last = await this.streams.last(directoryOf(stream));
    if (!last) return { revision: NO_STREAM, current: FIRST_GENERATION, copies: [], outdated: [] };
    const listing = { ...(JSON.parse(last.header) as Listing), revision: last.revision };
    const { revision, current, copies, sealAfter, outdated } = listing;
    if (sealAfter === undefined) return listing;

    // It is the seal that makes a copy current, and the directory is updated only afterwards.
    const seal = await this.findSeal(nameOf(stream, current), sealAfter);
    if (!seal) return listing;
    const next = generationAfter(seal);
    const losers = copies.filter(({ number }) => number !== next.number);
    return { revision, current: next, copies: [], outdated: [...outdated, current, ...losers] };
  }

  /** Stores a changed listing. Returns false if another has been stored since this one was read. */
  async write(stream: string, { revision, ...listing }: Listing): Promise<boolean> {
    const record = internalRecord('Generations', JSON.stringify(listing));
    return (await this.streams.append(directoryOf(stream), revision, [record])) === 'appended';
  }

  /** Reads forwards, because a release that knows nothing of seals may have appended after one. */
  private async findSeal(name: string, after: number): Promise<StoredHead | undefined> {
    for (let from = after + 1; ;) {
      const page = await this.streams.read(name, from, RECORDS_PER_READ);
      const [seal, last] = [page.find(isSeal), page.at(-1)];
      if (seal || !last || page.length < RECORDS_PER_READ) return seal;
      from = last.revision + 1;
    }
  }
}
