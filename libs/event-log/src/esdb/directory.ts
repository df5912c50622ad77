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
  /** Generations that `current` is being copied into, or was until a crash. Any of them may still become the next one. */
  readonly candidates: readonly Generation[];
  /** If there are candidates: a revision of `current`'s own stream that its seal must come after. */
  readonly sealAfter?: number;
  /** Generations that will never be read again, and have to be truncated. */
  readonly outdated: readonly Generation[];
}

/** The stored form of a listing, in which the candidates are called `copies`. */
type StoredListing = Omit<Listing, 'revision' | 'candidates'> & { copies: Listing['candidates'] };

const directoryOf = (stream: string): string => `~generations-${stream}`;

/**
 * Lists the generations of each stream that has been overwritten, as the last record of a stream of its own. A candidate
 * is listed before it is written, so no crash can leave text that nothing refers to.
 */
export class Directory {
  constructor(private readonly streams: Streams) {}

  async read(stream: string): Promise<Listing> {
    const last = await this.streams.last(directoryOf(stream));
    if (!last)
      return { revision: NO_STREAM, current: FIRST_GENERATION, candidates: [], outdated: [] };
    const { revision } = last;
    const {
      current,
      copies: candidates,
      sealAfter,
      outdated,
    } = JSON.parse(last.header) as StoredListing;
    const listing = { revision, current, candidates, sealAfter, outdated };
    if (sealAfter === undefined) return listing;

    // It is the seal that makes a candidate current, and the directory is updated only afterwards.
    const seal = await this.findSeal(nameOf(stream, current), sealAfter);
    if (!seal) return listing;
    const next = generationAfter(seal);
    const losers = candidates.filter(({ number }) => number !== next.number);
    return { revision, current: next, candidates: [], outdated: [...outdated, current, ...losers] };
  }

  /** Stores a changed listing. Returns false if another has been stored since this one was read. */
  async write(stream: string, listing: Listing): Promise<boolean> {
    const { revision, current, candidates, sealAfter, outdated } = listing;
    const stored: StoredListing = { current, copies: candidates, sealAfter, outdated };
    const record = internalRecord('Generations', JSON.stringify(stored));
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
