// An organisation's rules for a conversation, such as `zdr` or `hipaa`. A session never loses one.

import { detailsOf, type Session } from '../aggregate/session.js';

export const DATA_RULE = /^[\w.:-]{1,64}$/;

/** The session's rules that `allowed` does not name. While there is one, no model may read the session. */
export function blockingDataRules(session: Session, allowed: readonly string[]): string[] {
  return (detailsOf(session).dataRules ?? []).filter((rule) => !allowed.includes(rule));
}
