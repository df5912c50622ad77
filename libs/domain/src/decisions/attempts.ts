// What a worker may record about a job. Any instance may try any of these at any time: one that
// comes too early, too late or twice adds no event.

import type { Body } from '../bodies.js';
import { emit, type Change } from '../change.js';
import { planMerge } from '../coverage.js';
import type { JobId } from '../events.js';
import { needsWorker, type Job } from '../job.js';
import { LIMITS } from '../limits.js';
import { isoTime } from '../time.js';
import { failJob, ofJob } from './jobs.js';
import { completeWithoutLanding, recordSummary, settleMerge, type NewSummary } from './landing.js';

export interface Attempt {
  readonly job: JobId;
  readonly attempt: number;
}

export interface Worker {
  readonly leaseMs: number;
  readonly hasModel: boolean;
}

/** Since when nobody has been working on the job. In the future while a lease holds. */
function unattendedSince({ status, leaseUntil, updated }: Job): number {
  return Date.parse(status === 'running' && leaseUntil !== undefined ? leaseUntil : updated.time);
}

export function claimJob(change: Change, id: JobId, worker: Worker): Change {
  const job = change.session.jobs.get(id);
  if (!job || !needsWorker(job.status)) return change;
  const idleMs = change.now - unattendedSince(job);
  if (job.status === 'running' && idleMs < 0) return change;

  if (job.status === 'running' && job.lostAttempts + 1 >= LIMITS.attemptsPerJob) {
    return failJob(change, job, {
      code: 'attempts_exhausted',
      detail: `${LIMITS.attemptsPerJob} workers took this job and stopped without reporting. Find out why they stopped, then merge again.`,
    });
  }
  if (job.needsModel && !worker.hasModel) {
    // Instances with a model get ample time to take it first.
    if (idleMs < worker.leaseMs * 10) return change;
    return failJob(change, job, {
      code: 'summarizer_unavailable',
      detail:
        'The merge was requested with a model configured, and no instance that has one took it. Configure the model and merge again.',
    });
  }

  const plan = planMerge(change.session, job);
  if (plan.take.length === 0) return completeWithoutLanding(change, job, plan);
  return emit(change, 'JobClaimed', {
    ...ofJob(job),
    attempt: job.attempt + 1,
    leaseUntil: isoTime(change.now + worker.leaseMs),
    covers: plan.take.map((entry) => entry.id),
  });
}

function ifCurrent(
  change: Change,
  { job: id, attempt }: Attempt,
  then: (job: Job) => Change,
): Change {
  const job = change.session.jobs.get(id);
  return job?.status === 'running' && job.attempt === attempt ? then(job) : change;
}

export function renewLease(change: Change, current: Attempt, { leaseMs }: Worker): Change {
  const leaseUntil = isoTime(change.now + leaseMs);
  return ifCurrent(change, current, (job) =>
    emit(change, 'JobLeaseRenewed', { ...ofJob(job), attempt: job.attempt, leaseUntil }),
  );
}

export function releaseJob(change: Change, current: Attempt): Change {
  return ifCurrent(change, current, (job) =>
    emit(change, 'JobReleased', { ...ofJob(job), reason: 'shutdown' }),
  );
}

export function reportSummary(change: Change, current: Attempt, summary: NewSummary): Change {
  return ifCurrent(change, current, (job) =>
    settleMerge(recordSummary(change, job, summary), job.id),
  );
}

export function reportFailure(change: Change, current: Attempt, explanation: Body): Change {
  const error = { code: 'summarizer_failed', detail: 'The summariser failed. The job says why.' };
  return ifCurrent(change, current, (job) =>
    emit(change, 'JobFailed', { ...ofJob(job), error, explanation: 0 }, [explanation]),
  );
}
