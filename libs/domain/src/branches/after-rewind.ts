// When a branch is rewound or archived, the same command fails the branch's unfinished jobs, and cancels its queued
// side effects (such as emails to send) that no worker has claimed.

import type { Change } from '../aggregate/change.js';
import type { Job } from '../aggregate/job.js';
import { branchNamed, jobWithId } from '../aggregate/session.js';
import { quoteActor } from '../common/names.js';
import { quote } from '../common/problem.js';
import { cancelUnclaimed } from '../effects/decisions.js';
import type { JobError } from '../events/jobs.js';
import { firstDifferingEdit } from '../history/edits.js';
import { failJob } from '../jobs/decisions.js';

function failJobsOf(
  start: Change,
  branch: string,
  errorOf: (job: Job) => JobError,
  shouldKeep?: (job: Job) => boolean,
): Change {
  return branchNamed(start.session, branch).unfinishedJobs.reduce((change, id) => {
    const job = jobWithId(change.session, id);
    return shouldKeep?.(job) ? change : failJob(change, job, errorOf(job));
  }, start);
}

export function failJobsAfterRewind(
  change: Change,
  branch: string,
  shouldKeep?: (job: Job) => boolean,
): Change {
  const errorOf = ({ kind }: Job): JobError => ({
    code: 'stale_write',
    detail: `${quoteActor(change.actor)} rewound branch ${quote(branch)} after the ${kind} was requested. Ask for it again if it still applies.`,
  });
  return failJobsOf(change, branch, errorOf, shouldKeep);
}

/** Fails the branch's unfinished compactions that summarise an edited message, as they would bring back its old content. */
export function failCompactionsAfterEdit(change: Change, branch: string): Change {
  const { head } = branchNamed(change.session, branch).move;
  const error = {
    code: 'stale_write',
    detail: `${quoteActor(change.actor)} edited a message on branch ${quote(branch)} after the compaction was requested. Ask for it again.`,
  };
  return failJobsOf(
    change,
    branch,
    () => error,
    (job) => job.kind !== 'compaction' || firstDifferingEdit(job.target, head) > job.through.depth,
  );
}

export function afterRewind(
  change: Change,
  branch: string,
  shouldKeep?: (job: Job) => boolean,
): Change {
  return cancelUnclaimed(failJobsAfterRewind(change, branch, shouldKeep), branch, 'rewound');
}

export function afterArchiving(change: Change, branch: string, by?: Job): Change {
  const failed = failJobsOf(change, branch, ({ kind }) => ({
    code: 'branch_archived',
    detail: `Branch ${quote(branch)} was archived after the ${kind} was requested. Unarchive it, and ask again.`,
  }));
  return cancelUnclaimed(failed, branch, 'archived', by);
}
