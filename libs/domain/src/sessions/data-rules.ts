// Data rules are an organisation's restrictions on a session, such as `zdr` (zero data retention). They cannot be removed.

import { detailsOf, type Session } from '../aggregate/session.js';

export const DATA_RULE = /^[\w.:-]{1,64}$/;

/** The session's data rules that are not in `allowed`. If there are any, no model may read the session. */
export function blockingDataRules(session: Session, allowed: readonly string[]): string[] {
  return (detailsOf(session).dataRules ?? []).filter((rule) => !allowed.includes(rule));
}
