import type { BodyIndex, EntryId } from './common.js';
import type { OfJob } from './jobs.js';

/** Where a body is stored: the revision of its event, and the number of bytes before it among that event's bodies. */
export interface BodyLocation {
  readonly revision: number;
  readonly offset: number;
}

/** The location is always that of the original body, however often it has been replaced. */
export interface ReplacedBody extends BodyLocation {
  readonly body: BodyIndex;
  /** The replacement from an earlier erasure, which this one erases in turn. */
  readonly supersedes?: BodyLocation;
}

/** An earlier event that loses its request's digest and, with `annex`, its title, labels and checksums of content. */
export interface ErasedHeader {
  readonly revision: number;
  readonly annex?: true;
  /** For an event of storage format 1, whose title is part of its envelope: the hash that its changed envelope gives. */
  readonly rehashed?: string;
}

export const FINDING_KINDS = [
  'message',
  'meta',
  'state',
  'summary',
  'digest',
  'notes',
  'effect',
  'title',
  'other',
] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];

/** One stored text that an erasure changes. */
export interface Finding {
  readonly kind: FindingKind;
  /** The event that stored the text. */
  readonly revision: number;
  readonly branch?: string;
  readonly entry?: EntryId;
  /** Set if more than the given text goes: the whole message, or each whole string that holds the text. */
  readonly whole?: true;
}

/** A name or an id that holds the text. Other events refer to it, so it cannot be erased. */
export interface KeptName {
  readonly revision: number;
  readonly field: string;
}

export interface Findings {
  /** The number of stored texts that change. `found` lists the first of them. */
  readonly count: number;
  readonly found: readonly Finding[];
  readonly kept: readonly KeptName[];
}

export interface ErasureEvents {
  /** From this event on, readers get each replacement in place of its original. The event starts a job that removes the old bytes. */
  BodiesErased: Omit<OfJob, 'branch'> & {
    /** Whether the caller gave a text, or named whole messages. */
    by: 'text' | 'entries';
    reason?: BodyIndex;
    /** The entries whose texts change. */
    entries: readonly EntryId[];
    /** The branches whose paths hold those entries. Each starts a new epoch. */
    branches: readonly string[];
    replaced: readonly ReplacedBody[];
    headers: readonly ErasedHeader[];
    /** Set if the title that an imported file gave is erased. */
    logTitle?: true;
    findings: Findings;
  };
  /** The log no longer has the bytes that were erased up to the revision `through`. */
  ErasureApplied: OfJob & { through: number };
}
