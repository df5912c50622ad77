import { emptySession, entryNumber, type Session, type SessionEvent } from '#domain';
import { NO_HASH } from '../records/envelope.js';
import type { StoredObjects } from './stored-objects.js';

/** A session, and the hash that its next event is chained to. */
export interface Head {
  readonly session: Session;
  readonly hash: string;
  /** Set while only part of a bundle has been imported. */
  readonly isPartial?: true;
  /** Set if the session lacks its history, and can only be deleted. */
  readonly isStub?: true;
  /** The log's last revision when the replay of this session began. Headers that were erased by then were never read. */
  readonly replayedAfter?: number;
  /** The snapshot that the session was read from, and its `size` at that time. */
  readonly snapshot?: { readonly objects: StoredObjects; readonly size: number };
  /** The events since that snapshot, and an estimate of the memory that their objects take. */
  readonly unsaved: { readonly events: number; readonly bytes: number };
}

/** A session is saved after the command with which its unsaved objects reach this size. */
export const MAX_UNSAVED_BYTES = 8 * 2 ** 20;

export const NOTHING_UNSAVED = { events: 0, bytes: 0 };

export const emptyHead = (key: string): Head => ({
  session: emptySession(key),
  hash: NO_HASH,
  unsaved: NOTHING_UNSAVED,
});

/** Whether the session was replayed from headers that have since been erased. It may then hold their titles and digests. */
export const holdsErasedHeaders = ({ session, replayedAfter = -1 }: Head): boolean =>
  replayedAfter < (session.erased?.applied?.revision ?? -1);

/** The bytes of memory that each of these adds to a session. A `character` is one of an event's stored metadata. */
const BYTES_PER = { entry: 600, character: 4, mergedRange: 100 };

/** Counts the ranges that merges may have added. One summary can bring thousands, which its event does not list. */
function rangesMergedBy(events: readonly SessionEvent[], session: Session): number {
  let ranges = 0;
  for (const { type, data } of events) {
    if (type !== 'BranchMerged') continue;
    const last = session.entries.get(entryNumber(data.entries.at(-1) ?? ''));
    ranges += last?.path.covered.ranges.size ?? 0;
  }
  return ranges;
}

/** The head after a command, whose events have `characters` of stored metadata. */
export function headAfter(
  before: Head,
  after: Pick<Head, 'session' | 'hash' | 'isPartial'>,
  events: readonly SessionEvent[],
  characters: number,
): Head {
  const { session, hash, isPartial } = after;
  const base = events[0]?.type === 'SessionDeleted' ? emptyHead(session.key) : before;
  const bytes =
    BYTES_PER.entry * (session.entries.size - base.session.entries.size) +
    BYTES_PER.character * characters +
    BYTES_PER.mergedRange * rangesMergedBy(events, session);
  const unsaved = {
    events: base.unsaved.events + events.length,
    bytes: base.unsaved.bytes + bytes,
  };
  return {
    session,
    hash,
    isPartial,
    replayedAfter: before.replayedAfter,
    snapshot: base.snapshot,
    unsaved,
  };
}
