// Closing a session, and what happens to idle sessions: a digest (a short summary) is written, or they are deleted.

import { isDue, type IdleRule } from '../aggregate/activity.js';
import { lastHeadMove } from '../aggregate/branch.js';
import { emit, emitUnless, type Change } from '../aggregate/change.js';
import { needsWorker, type DigestJob } from '../aggregate/job.js';
import { policyOf } from '../aggregate/policy.js';
import { branchNamed, type Session } from '../aggregate/session.js';
import { autosave } from '../checkpoints/decisions.js';
import { LIMITS } from '../common/limits.js';
import { hasSameMessages } from '../history/context.js';
import { ofJob, ofNewJob, writtenOf, type NewText } from '../jobs/decisions.js';

export function closeSession(start: Change): Change {
  const { session } = start;
  const active = branchNamed(session);
  const others = [...session.branches.values()]
    .filter(
      (branch) => branch !== active && !branch.archived && lastHeadMove(branch).kind !== 'fork',
    )
    .sort((a, b) => lastHeadMove(b).stamp.revision - lastHeadMove(a).stamp.revision);

  const wasClosed = session.activity?.closed === true;
  const closed = emitUnless(wasClosed, start, 'SessionClosed', { branch: active.name });
  const saved = [active, ...others].slice(0, LIMITS.autosavesPerClose).reduce(autosave, closed);
  return hasDigest(session) ? saved : requestDigest(saved);
}

/** Whether a digest (a short summary) of the active branch's current messages has been written or is being written. */
function hasDigest(session: Session): boolean {
  const job = session.jobs.get(session.digests.requested ?? '');
  return (
    job !== undefined &&
    hasSameMessages(job.target, branchNamed(session).move.head) &&
    job.status !== 'failed' &&
    job.status !== 'cancelled'
  );
}

function requestDigest(start: Change, automatic?: true): Change {
  const { name, move } = branchNamed(start.session);
  const isNew = move.head.path.lastSpeaker !== undefined && !hasDigest(start.session);
  const job = ofNewJob(start, name);
  const data = { ...job, entry: move.head.id, needsModel: start.instance.hasModel, automatic };
  const change = emit(start, 'DigestRequested', data);
  return isNew ? change : emit(change, 'JobCompleted', { ...job, covers: [] });
}

export function recordDigest(change: Change, job: DigestJob, digest: NewText): Change {
  const data = { ...ofJob(job), ...writtenOf(digest), entry: job.target.id };
  return emit(change, 'SessionDigested', data, [digest.text]);
}

/** Deletes an idle session or requests its summary, if the rule is due. It checks that itself, so it is safe to run any time. */
export function applyIdleRule(change: Change, rule: IdleRule): Change {
  const { key, details, activity, deletions, jobs } = change.session;
  if (!details || !activity) return change;
  if (!isDue(rule, activity, policyOf(details.policy, change.instance.defaults), change.now))
    return change;
  if (rule === 'digestAfter') return requestDigest(change, true);
  const hasRequestedJobs = [...jobs.values()].some(
    ({ automatic, status }) => !automatic && needsWorker(status),
  );
  return hasRequestedJobs
    ? change
    : emit(change, 'SessionDeleted', { key, earlier: deletions, expired: true });
}
