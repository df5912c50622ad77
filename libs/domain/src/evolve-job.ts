import { locateBodies } from './bodies.js';
import type { Message } from './entry.js';
import type { EventOf, RecordedMessage, SessionEvent, Stamp } from './events.js';
import { hasEnded, JOB_STATUS_AFTER, type Job } from './job.js';
import { branchNamed, jobWithId, type Session } from './session.js';

type JobEvent = Extract<SessionEvent, { data: { job: string } }>;

export function evolveJob(session: Session, event: JobEvent, stamp: Stamp): Session {
  const before =
    event.type === 'MergeRequested'
      ? requested(session, event, stamp)
      : jobWithId(session, event.data.job);
  const status = JOB_STATUS_AFTER[event.type] ?? before.status;
  const job: Job = { ...before, ...changesTo(before, event), status, updated: stamp };

  const branch = branchNamed(session, job.branch);
  const unfinishedJobs = hasEnded(status)
    ? branch.unfinishedJobs.delete(job.id)
    : branch.unfinishedJobs.add(job.id);
  return {
    ...session,
    jobs: session.jobs.set(job.id, job),
    branches: session.branches.set(branch.name, { ...branch, unfinishedJobs }),
  };
}

function requested(session: Session, event: EventOf<'MergeRequested'>, stamp: Stamp): Job {
  const { job, branch, strategy, sources, only, instructions, preview, archive, needsModel } =
    event.data;
  return {
    id: job,
    status: 'pending',
    branch,
    strategy,
    sources,
    only,
    instructions: instructions === undefined ? undefined : locateBodies(event)(instructions),
    preview,
    archive,
    needsModel,
    requested: stamp,
    updated: stamp,
    target: branchNamed(session, branch).move.head,
    attempt: 0,
    lostAttempts: 0,
    covers: [],
    leftOut: [],
  };
}

function changesTo(job: Job, event: JobEvent): Partial<Job> {
  switch (event.type) {
    case 'JobClaimed': {
      const { attempt, leaseUntil, covers } = event.data;
      const lostAttempts = job.lostAttempts + (job.status === 'running' ? 1 : 0);
      return { attempt, leaseUntil, covers, lostAttempts };
    }
    case 'JobLeaseRenewed':
      return { leaseUntil: event.data.leaseUntil };
    case 'JobReleased':
      return { leaseUntil: undefined, summary: undefined, covers: [] };
    case 'MergeSummarized': {
      const { summarizer, format, text, messages } = event.data;
      const body = locateBodies(event);
      const stored = (message: RecordedMessage): Message => ({
        ...message,
        format,
        body: body(message.body),
      });
      return {
        summary: {
          summarizer,
          text: body(text),
          messages: {
            opening: stored(messages.opening),
            summary: stored(messages.summary),
            closing: stored(messages.closing),
          },
        },
      };
    }
    case 'BranchMerged': {
      const { covers, leftOut = [], before, entries } = event.data;
      return { covers, leftOut, landing: { before, entries } };
    }
    case 'JobCompleted':
      return { covers: event.data.covers, leftOut: event.data.leftOut ?? [] };
    case 'JobFailed': {
      const { error, explanation } = event.data;
      return {
        error,
        explanation: explanation === undefined ? undefined : locateBodies(event)(explanation),
      };
    }
    default:
      return {};
  }
}
