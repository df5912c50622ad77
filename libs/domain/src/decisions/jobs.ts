import { emit, emitUnless, type Change } from '../change.js';
import type { EventData, JobError, JobId } from '../events.js';
import { hasEnded, type Job } from '../job.js';
import { Problem, quote } from '../problem.js';
import { branchNamed, jobWithId } from '../session.js';

/** The fields that every event of a job carries. */
export function ofJob({ id, branch, requested }: Job): EventData['JobCancelled'] {
  return { job: id, branch, requestedBy: requested.actor };
}

export function failJob(change: Change, job: Job, error: JobError): Change {
  return emit(change, 'JobFailed', { ...ofJob(job), error });
}

export function cancelJob(change: Change, id: JobId): Change {
  const job = jobWithId(change.session, id);
  if (hasEnded(job.status) && job.status !== 'cancelled') {
    const undo = job.landing ? ` To undo the merge, restore to ${job.landing.before}.` : '';
    throw new Problem('job_ended', `Job ${id} has ended: it is ${job.status}.${undo}`);
  }
  return emitUnless(job.status === 'cancelled', change, 'JobCancelled', ofJob(job));
}

function failJobsOf(start: Change, branch: string, error: JobError): Change {
  return branchNamed(start.session, branch).unfinishedJobs.reduce(
    (change, id) => failJob(change, jobWithId(change.session, id), error),
    start,
  );
}

export function failJobsAfterRewind(change: Change, branch: string): Change {
  return failJobsOf(change, branch, {
    code: 'stale_write',
    detail: `${quote(change.actor.id)} rewound branch ${quote(branch)} after the merge was requested. Merge again if it still applies.`,
  });
}

export function failJobsAfterArchiving(change: Change, branch: string): Change {
  return failJobsOf(change, branch, {
    code: 'branch_archived',
    detail: `Branch ${quote(branch)} was archived after the merge was requested. Unarchive it and merge again.`,
  });
}
