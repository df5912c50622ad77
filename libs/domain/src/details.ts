// What the aggregate and the catalog of all sessions both take from events.

import { locateBodies } from './bodies.js';
import type { EventOf, SessionEvent, Stamp } from './events.js';
import { MAIN } from './names.js';
import { required } from './problem.js';
import type { Checkpoint, SessionDetails } from './session.js';

export const stampOf = ({ revision, time, actor }: Stamp): Stamp => ({ revision, time, actor });

export function detailsAfter(
  before: SessionDetails | undefined,
  event: SessionEvent,
): SessionDetails {
  if (event.type === 'SessionCreated') {
    const { format, title, labels = [] } = event.data;
    return { format, title, labels, activeBranch: MAIN, created: stampOf(event) };
  }
  const details = required(before, 'session');
  if (event.type === 'BranchSwitched') return { ...details, activeBranch: event.data.branch };
  if (event.type !== 'SessionUpdated') return details;
  const { format = details.format, title = details.title, labels = details.labels } = event.data;
  return { ...details, format, title: title ?? undefined, labels };
}

export function checkpointOf(event: EventOf<'CheckpointSaved'>): Checkpoint {
  const { name, entry, branch, notes } = event.data;
  const body = notes === undefined ? undefined : locateBodies(event)(notes);
  return { name, entry, branch, notes: body, stamp: stampOf(event) };
}
