// These types are the storage format, and the API's event log shows them. A stored event must stay readable:
// add optional fields and new types, and never rename, remove or reinterpret one.

import type { BranchEvents, CheckpointEvents } from './branches.js';
import type { BodyDigest, EffectId, JobId, Stamp } from './common.js';
import type { EffectEvents } from './effects.js';
import type { JobEvents } from './jobs.js';
import type { MessageEvents } from './messages.js';
import type { SessionEvents } from './sessions.js';

/** The `data` of each type of event. */
export interface EventData
  extends SessionEvents, MessageEvents, BranchEvents, CheckpointEvents, JobEvents, EffectEvents {}

export type EventType = keyof EventData;

export type EventOf<Type extends EventType> = Stamp & {
  readonly type: Type;
  readonly data: Readonly<EventData[Type]>;
  readonly bodies?: readonly BodyDigest[];
};

export type SessionEvent = { [Type in EventType]: EventOf<Type> }[EventType];

export function branchOf({ data }: SessionEvent): string | undefined {
  return 'branch' in data ? data.branch : undefined;
}

/** The id of the actor who requested the event's job, if the event belongs to a job. */
function requesterOf({ data }: SessionEvent): string | undefined {
  return 'requestedBy' in data ? data.requestedBy?.id : undefined;
}

/** The ids of all actors behind an event: its author, its job's requester and, for a deletion, whoever deleted the key before. */
export function actorsOf(event: SessionEvent): string[] {
  const earlier = event.type === 'SessionDeleted' ? event.data.earlier : [];
  const ids = [event.actor.id, requesterOf(event), ...earlier.map(({ actor }) => actor.id)];
  return [...new Set(ids.filter((id) => id !== undefined))];
}

export function jobOf({ data }: SessionEvent): JobId | undefined {
  return 'job' in data ? data.job : undefined;
}

export const stampOf = ({ revision, time, actor }: Stamp): Stamp => ({ revision, time, actor });

export function effectOf({ data }: SessionEvent): EffectId | undefined {
  return 'effects' in data ? data.effects[0] : 'effect' in data ? data.effect : undefined;
}
