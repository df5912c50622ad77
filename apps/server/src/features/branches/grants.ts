import type { TargetWithGrants, Entry, Session } from '#domain';
import { grantsGained } from '#formats';
import type { BodyReader } from '#session-store';
import { newState } from '../common/new-messages.js';

const WITHOUT_GRANTS = newState('patch', '{"grants":null}');

export function withGrantsPatch<Request extends { grants?: string }>(
  request: Request,
): Request & TargetWithGrants {
  return { ...request, droppingGrants: request.grants === 'drop' ? WITHOUT_GRANTS : undefined };
}

/** Returns the agent's permissions (`grants`) that are in the state at `after`, but not in the state at `before`. */
export async function revivedBetween(
  reader: BodyReader,
  session: Session,
  before: Entry,
  after: Entry,
): Promise<unknown[]> {
  if (before.path.state === after.path.state) return [];
  return grantsGained(await reader.stateAt(session, before), await reader.stateAt(session, after));
}
