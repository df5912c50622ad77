import type { Activity } from './activity.js';
import { locateBodies, type BodyRef } from '../common/bodies.js';
import type { Effect } from './effect.js';
import type {
  EffectId,
  EntryId,
  JobId,
  KeyedRequest,
  SessionEvent,
  Stamp,
} from '../events/session-event.js';
import { branchOf, jobOf } from '../events/session-event.js';
import { isJobRequest } from '../jobs/evolve.js';
import { evolve } from '../evolve.js';
import type { Job } from './job.js';
import { Problem, quote, required } from '../common/problem.js';
import {
  sessionWith,
  type Branch,
  type Checkpoint,
  type Session,
  type SessionDetails,
} from './session.js';

/**
 * What a command did, as things stood just after it. It follows from the command's events alone,
 * so a replay of the log gives every retry the first answer without any answer being stored.
 */
export interface Outcome {
  readonly last: Stamp;
  readonly details: SessionDetails | undefined;
  readonly activity: Activity | undefined;
  readonly digest: JobId | undefined;
  /** The branch that the command was for, or else the active one. */
  readonly branch: Branch | undefined;
  readonly checkpoint: Checkpoint | undefined;
  readonly autosaved: readonly string[];
  /** The job that the command was about, or else the first that it asked for. */
  readonly job: Job | undefined;
  /** The effect that the command was about. */
  readonly effect: Effect | undefined;
  /** Those of its branch that it cancelled. */
  readonly cancelledEffects: readonly EffectId[];
  readonly appended: Appended | undefined;
  readonly forked: boolean;
  /** By a restore, by `replaceLast`, or by a line of a tool's log. */
  readonly rewound: boolean;
  readonly changedState: boolean;
  readonly imported: { readonly format: string; readonly report: BodyRef } | undefined;
  /** Waiting merges that the command let land. */
  readonly landed: readonly JobId[];
}

export interface Appended {
  readonly parent: EntryId;
  readonly format: string;
  readonly entries: readonly EntryId[];
  readonly skipped: readonly string[];
}

export interface Receipt {
  readonly digest: string;
  readonly outcome: Outcome;
}

const NONE: readonly never[] = [];

const rewinds = ({ type, data }: SessionEvent): boolean =>
  type === 'BranchRestored' ||
  (type === 'MessagesAppended' &&
    data.messages.some(({ resumes, replaces }) => resumes !== undefined && !replaces));

export function outcomeOf(session: Session, events: readonly SessionEvent[]): Outcome {
  let branch: string | undefined;
  let checkpoint: Checkpoint | undefined;
  let job: Job | undefined;
  let effect: Effect | undefined;
  let cancelledEffects: readonly EffectId[] = NONE;
  let appended: Appended | undefined;
  let imported: Outcome['imported'];
  let landed: readonly JobId[] = NONE;
  let autosaved: readonly string[] = NONE;

  for (const event of events) {
    branch ??= branchOf(event);
    if (event.type === 'MessagesAppended') {
      const { parent, format, messages, skipped = NONE } = event.data;
      appended = { parent, format, entries: messages.map(({ entry }) => entry), skipped };
    } else if (event.type === 'TranscriptImported') {
      imported = { format: event.data.format, report: locateBodies(event)(event.data.report) };
    } else if (event.type === 'CheckpointSaved') {
      if (event.data.automatic) autosaved = [...autosaved, event.data.name];
      else checkpoint = session.checkpoints.get(event.data.name);
    } else if (event.type === 'EffectsCancelled') {
      if (event.data.branch === branch) cancelledEffects = event.data.effects;
      effect = session.effects.get(event.data.effects[0] ?? '');
    } else if ('effect' in event.data) {
      effect = session.effects.get(event.data.effect);
    } else if (event.type === 'BranchMerged' && appended) {
      landed = [...landed, event.data.job];
    } else if (event === events[0] || isJobRequest(event)) {
      job ??= session.jobs.get(jobOf(event) ?? '');
    }
  }
  branch ??= session.details?.activeBranch;

  return {
    last: required(session.last, 'event'),
    details: session.details,
    activity: session.activity,
    digest: session.digests.requested,
    branch: branch === undefined ? undefined : session.branches.get(branch),
    checkpoint,
    autosaved,
    job,
    effect,
    cancelledEffects,
    appended,
    forked: events.some(({ type }) => type === 'BranchForked'),
    rewound: events.some(rewinds),
    changedState: events.some(({ type }) => type === 'StateChanged'),
    imported,
    landed,
  };
}

export function withReceipt(session: Session, request: KeyedRequest, outcome: Outcome): Session {
  const receipts = session.receipts.set(request.key, { digest: request.digest, outcome });
  return sessionWith(session, { receipts });
}

/** Folds in all the events of one command. */
export function evolveCommit(
  before: Session,
  events: readonly SessionEvent[],
  request?: KeyedRequest,
): Session {
  const session = events.reduce(evolve, before);
  return request ? withReceipt(session, request, outcomeOf(session, events)) : session;
}

/** The outcome of the first request with this key, if there was one. */
export function firstOutcome(session: Session, request: KeyedRequest): Outcome | undefined {
  const receipt = session.receipts.get(request.key);
  if (!receipt || receipt.digest === request.digest) return receipt?.outcome;
  throw new Problem(
    'idempotency_mismatch',
    `The Idempotency-Key ${quote(request.key)} was used for another request, at revision ${receipt.outcome.last.revision}. Use a new key for a new request.`,
  );
}
