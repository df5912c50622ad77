import { withEntries, type Evolvers } from '../aggregate/evolvers.js';
import { entryWithId, type Session } from '../aggregate/session.js';
import { locateBodies } from '../common/bodies.js';
import { SHARED } from '../common/shared.js';
import type { Stamp } from '../events/common.js';
import type { EventData, EventOf } from '../events/session-event.js';
import type { Compaction } from '../history/entry.js';
import { newEntry } from '../history/new-entry.js';
import { evolveJob } from '../jobs/evolve.js';

function compactionIn(session: Session, event: EventOf<'BranchCompacted'>): Compaction {
  const { job, through, kept, format, written } = event.data;
  const body = locateBodies(event);
  const messages = event.data.messages.map((one) => ({ ...one, format, body: body(one.body) }));
  return {
    job,
    through: entryWithId(session, through),
    kept: kept.map((id) => entryWithId(session, id)),
    messages,
    summary: written && messages.find(({ role }) => role === 'assistant'),
    [SHARED]: true,
  };
}

function withCompaction(
  session: Session,
  { entry: id, branch, parent }: Omit<EventData['CompactionKept'], 'as'>,
  compaction: Compaction | undefined,
  stamp: Stamp,
): Session {
  const content = { id, kind: 'compaction', branch, stamp, messages: [], compaction } as const;
  return withEntries(session, branch, 'compaction', [
    newEntry(entryWithId(session, parent), content),
  ]);
}

export const compactionEvolvers: Evolvers<'BranchCompacted' | 'CompactionKept'> = {
  BranchCompacted(session, event, stamp) {
    const place = { ...event.data, parent: event.data.before };
    const compacted = withCompaction(session, place, compactionIn(session, event), stamp);
    return evolveJob(compacted, event, stamp);
  },
  CompactionKept: (session, { data }, stamp) =>
    withCompaction(session, data, entryWithId(session, data.as).compaction, stamp),
};
