import type { Arrival, Entry, Session } from '#domain';
import { grantsGained } from '#formats';
import type { SessionRepository } from '#session-store';
import { newState } from '../messages/new-messages.js';

const WITHOUT_GRANTS = newState('patch', '{"grants":null}');

export function arrivalOf<Request extends { grants?: string }>(
  request: Request,
): Request & Arrival {
  return { ...request, droppingGrants: request.grants === 'drop' ? WITHOUT_GRANTS : undefined };
}

/** The grants that hold at `after` and did not at `before`. */
export async function revivedBetween(
  sessions: SessionRepository,
  session: Session,
  before: Entry,
  after: Entry,
): Promise<unknown[]> {
  if (before.path.state === after.path.state) return [];
  return grantsGained(
    await sessions.stateAt(session, before),
    await sessions.stateAt(session, after),
  );
}
