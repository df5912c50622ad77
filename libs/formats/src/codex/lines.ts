// Changes the text of a rollout's lines, and leaves the rest of each line as it is.

import { membersOf, withMembers } from '#json';

export function ordinalOf(line: string | undefined): number | undefined {
  const ordinal = Number(membersOf(line ?? '{}').get('ordinal'));
  return Number.isSafeInteger(ordinal) ? ordinal : undefined;
}

/**
 * Gives each line the next ordinal, and its line feed. Codex refuses a paginated rollout unless its
 * ordinals are consecutive. Without `first`, as for an older rollout, the lines get none.
 */
export function numbering(first: number | undefined): (line: string) => string {
  let next = first;
  return (line) =>
    `${withMembers(line, { ordinal: next === undefined ? undefined : String(next++) })}\n`;
}

export function payloadOf(line: string): string {
  const payload = membersOf(line).get('payload');
  return payload?.startsWith('{') ? payload : '{}';
}

export const withPayload = (line: string, changes: Record<string, string | undefined>): string =>
  withMembers(line, { payload: withMembers(payloadOf(line), changes) });

/** A header for a file that is numbered anew. `base` is the JSON text of what that file inherits, if anything. */
export const withBase = (header: string, base: string | undefined): string =>
  withPayload(header, {
    history_base: base,
    forked_from_ordinal_exclusive: undefined,
    subagent_history_start_ordinal: undefined,
  });
