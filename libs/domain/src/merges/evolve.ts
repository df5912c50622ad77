// The entries that changes of state, merges and compactions add to the tree.

import { locateBodies } from '../common/bodies.js';
import { messagesAsMerged } from './coverage.js';
import { newEntry, type Compaction, type Entry, type StateVersion } from '../history/entry.js';
import type { EventOf, Stamp } from '../events/session-event.js';
import { required } from '../common/problem.js';
import { entryWithId, jobWithId, type Session } from '../aggregate/session.js';
import { newStateVersion } from '../history/state-version.js';

export function stateEntry(session: Session, event: EventOf<'StateChanged'>, stamp: Stamp): Entry {
  const { entry: id, branch, parent } = event.data;
  return newEntry(
    entryWithId(session, parent),
    { id, kind: 'state', branch, stamp, messages: [] },
    { state: stateAfter(session, event) },
  );
}

function stateAfter(session: Session, event: EventOf<'StateChanged'>): StateVersion | undefined {
  const { data } = event;
  if (data.mode === 'keep') return entryWithId(session, data.as).path.state;
  const previous = entryWithId(session, data.parent).path.state;
  return newStateVersion(previous, { ...data, body: locateBodies(event)(data.body) });
}

export function mergedEntries(
  session: Session,
  { data }: EventOf<'BranchMerged'>,
  stamp: Stamp,
): Entry[] {
  const { job, branch } = data;
  const covers = data.covers.map((id) => entryWithId(session, id));
  const sources = data.sources.map(({ entry }) => entryWithId(session, entry));
  let head = entryWithId(session, data.before);

  return data.entries.map((id, index) => {
    const merge = { job, sources: index === data.entries.length - 1 ? sources : [] };
    if (data.messages) {
      const written = required(jobWithId(session, job).summary?.messages, 'summary');
      const messages = data.messages.map((part) => written[part]);
      head = newEntry(head, { id, kind: 'merge', branch, stamp, messages, merge, covers });
    } else {
      const origin = required(covers[index], 'origin');
      const messages = messagesAsMerged(origin, sources);
      head = newEntry(head, { id, kind: origin.kind, branch, stamp, messages, merge, origin });
    }
    return head;
  });
}

export function compactionEntry(
  session: Session,
  event: EventOf<'BranchCompacted'> | EventOf<'CompactionKept'>,
  stamp: Stamp,
): Entry {
  const { entry: id, branch } = event.data;
  const [parent, compaction] =
    event.type === 'CompactionKept'
      ? [event.data.parent, entryWithId(session, event.data.as).compaction]
      : [event.data.before, compactionIn(session, event)];
  const content = { id, kind: 'compaction', branch, stamp, messages: [], compaction } as const;
  return newEntry(entryWithId(session, parent), content);
}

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
  };
}
