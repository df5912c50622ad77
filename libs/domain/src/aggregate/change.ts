import type { Body } from '../common/bodies.js';
import { checkStaysOn, confine } from './confinement.js';
import type {
  Actor,
  EventData,
  EventType,
  KeyedRequest,
  SessionEvent,
} from '../events/session-event.js';
import { evolve } from '../evolve.js';
import { firstOutcome, outcomeOf, withReceipt, type Outcome } from './receipts.js';
import { outOfReach } from '../common/problem.js';
import { revisionOf, type Session } from './session.js';
import { isoTime } from '../common/time.js';

export type NewEvent = { readonly bodies: readonly Body[] } & SessionEvent;

/** A command being decided: the events so far, and the session as they leave it. */
export interface Change {
  readonly session: Session;
  readonly events: readonly NewEvent[];
  readonly actor: Actor;
  readonly confinedTo: string | undefined;
  readonly now: number;
  /** The events change nothing, and are worth storing only to remember an idempotency key. */
  readonly redundant: boolean;
  /** The stored bodies that have been loaded for this decision, after it asked for them. */
  readonly texts?: ReadonlyMap<string, string>;
}

/** Adds a command's events to a change, or throws the `Problem` that refuses it. */
export type Decision = (change: Change) => Change;

export interface Caller {
  readonly actor: Actor;
  readonly request?: KeyedRequest;
  /** The only branch that it may reach. */
  readonly confinedTo?: string;
}

/** The session in which to look up what a caller has named. */
export const seenByCaller = ({ session, confinedTo }: Change): Session =>
  confine(session, confinedTo);

export function emit<Type extends EventType>(
  change: Change,
  type: Type,
  data: EventData[Type],
  bodies: readonly Body[] = [],
): Change {
  const { session, actor } = change;
  // Clocks step back and differ between machines, and `BRANCH@time` needs times that are in order.
  const notBefore = session.last ? Date.parse(session.last.time) : change.now;
  const time = isoTime(Math.max(change.now, notBefore));
  const event = { revision: revisionOf(session) + 1, type, time, actor, data, bodies } as NewEvent;
  return {
    ...change,
    session: evolve(session, event),
    events: [...change.events, event],
    redundant: false,
  };
}

/** As `emit`, for an event that `changesNothing` when what it asks for is already so. */
export function emitUnless<Type extends EventType>(
  changesNothing: boolean,
  change: Change,
  type: Type,
  data: EventData[Type],
  bodies: readonly Body[] = [],
): Change {
  const redundant = changesNothing && change.events.length === 0;
  return { ...emit(change, type, data, bodies), redundant };
}

export interface Decided {
  readonly session: Session;
  /** To be stored as one commit. None for a retry, or when there was nothing to do. */
  readonly events: readonly NewEvent[];
  readonly outcome: Outcome;
}

/** The decider. A known idempotency key is answered before anything else is looked at. */
export function decide(before: Session, decision: Decision, caller: Caller, now: number): Decided {
  const { actor, request, confinedTo } = caller;
  const first = request && firstOutcome(before, request);
  if (first && confinedTo !== undefined && first.branch?.name !== confinedTo)
    throw outOfReach(confinedTo);
  if (first) return { session: before, events: [], outcome: first };

  const { session, events, redundant } = decision({
    session: before,
    events: [],
    actor,
    confinedTo,
    now,
    redundant: false,
  });
  if (confinedTo !== undefined) checkStaysOn(confinedTo, before, events);
  if (redundant && !request) {
    return { session: before, events: [], outcome: outcomeOf(before, events) };
  }
  const outcome = outcomeOf(session, events);
  return { session: request ? withReceipt(session, request, outcome) : session, events, outcome };
}
