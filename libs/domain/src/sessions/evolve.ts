// What the aggregate and the catalog of all sessions both take from events.

import { locateBodies } from '../common/bodies.js';
import type { EventOf, SessionEvent, Stamp } from '../events/session-event.js';
import { MAIN } from '../common/names.js';
import { changedPolicy } from '../aggregate/policy.js';
import { required } from '../common/problem.js';
import type { Checkpoint, SessionDetails } from '../aggregate/session.js';

export const stampOf = ({ revision, time, actor }: Stamp): Stamp => ({ revision, time, actor });

export function detailsAfter(
  before: SessionDetails | undefined,
  event: SessionEvent,
): SessionDetails {
  if (event.type === 'SessionCreated') {
    const { format, title, labels = [], dataRules } = event.data;
    const policy = changedPolicy({}, event.data.policy);
    return {
      format,
      title,
      labels,
      policy,
      dataRules,
      activeBranch: MAIN,
      created: stampOf(event),
    };
  }
  const details = required(before, 'session');
  if (event.type === 'BranchSwitched') {
    const { branch } = event.data;
    if (branch === details.activeBranch) return details;
    return { ...details, activeBranch: branch, previousBranch: details.activeBranch };
  }
  if (event.type === 'TranscriptImported' && event.data.log) {
    const { log } = event.data;
    // A title that a person gave the session here outlasts later imports.
    const isFromLog = details.title === details.log?.title;
    return { ...details, log, title: isFromLog ? log.title : details.title };
  }
  if (event.type !== 'SessionUpdated') return details;
  const { format = details.format, title = details.title, labels = details.labels } = event.data;
  const policy = changedPolicy(details.policy, event.data.policy);
  const added = event.data.dataRules;
  const dataRules = added ? [...(details.dataRules ?? []), ...added] : details.dataRules;
  return { ...details, format, title: title ?? undefined, labels, policy, dataRules };
}

export function checkpointOf(
  event: EventOf<'CheckpointSaved'> | EventOf<'CheckpointDescribed'>,
): Checkpoint {
  const { name, entry, branch, notes } = event.data;
  const body = notes === undefined ? undefined : locateBodies(event)(notes);
  const stamp = event.type === 'CheckpointSaved' ? stampOf(event) : event.data.saved;
  return { name, entry, branch, notes: body, stamp };
}
