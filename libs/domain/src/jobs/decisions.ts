// Decisions and helpers that all kinds of job share.

import type { Branch } from '../aggregate/branch.js';
import { emit, emitUnless, sessionInScope, type Change } from '../aggregate/change.js';
import { hasEnded, type Job } from '../aggregate/job.js';
import { jobWithId, revisionOf } from '../aggregate/session.js';
import type { Body } from '../common/bodies.js';
import { LIMITS } from '../common/limits.js';
import { Problem, quote } from '../common/problem.js';
import { jobId, type JobId } from '../events/common.js';
import type {
  JobError,
  OfJob,
  SummaryMessages,
  WritingReport,
  WrittenText,
} from '../events/jobs.js';
import type { NewMessage } from '../history/new-message.js';

/** A text that a summariser or a caller has written. */
export interface NewText extends Omit<WrittenText, 'text'> {
  readonly text: Body;
}

/** The summary of a merge or a compaction, with the messages that will carry it in a context. */
export interface NewSummary extends NewText {
  readonly format: string;
  readonly messages: SummaryMessages<NewMessage>;
}

/** The event fields that describe a summary or notes. `text: 0` means that the text must be the event's first body. */
export const writtenOf = ({ summarizer, tokens, report }: NewText): WrittenText => ({
  summarizer,
  text: 0,
  tokens,
  report,
});

/** The fields that every event of a job carries. */
export function ofJob({ id, branch, requested }: Job): OfJob {
  return { job: id, branch, requestedBy: requested.actor };
}

export function ofNewJob({ session, actor }: Change, branch: string): OfJob {
  return { job: jobId(revisionOf(session) + 1), branch, requestedBy: actor };
}

export function checkRoomForJob({ name, unfinishedJobs }: Branch): void {
  if (unfinishedJobs.length < LIMITS.unfinishedJobsPerBranch) return;
  throw new Problem(
    'too_large',
    `Branch ${quote(name)} has ${unfinishedJobs.length} unfinished jobs, which is the limit. Wait for some, or cancel them.`,
  );
}

export function failJob(change: Change, job: Job, error: JobError, report?: WritingReport): Change {
  return emit(change, 'JobFailed', { ...ofJob(job), error, report });
}

export function cancelJob(change: Change, id: JobId): Change {
  const job = jobWithId(sessionInScope(change), id);
  if (job.kind === 'erase')
    throw new Problem('invalid_request', `Job ${id} is an erasure, which cannot be cancelled.`);
  if (hasEnded(job.status) && job.status !== 'cancelled') {
    const undo = job.landing ? ` To undo the ${job.kind}, restore to ${job.landing.before}.` : '';
    throw new Problem('job_ended', `Job ${id} has ended: it is ${job.status}.${undo}`);
  }
  return emitUnless(job.status === 'cancelled', change, 'JobCancelled', ofJob(job));
}
