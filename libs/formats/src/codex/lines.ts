// Edits fields in the text of a rollout's lines, leaving the rest of each line unchanged.

import { membersOf, withMembers } from '#json';

export function ordinalOf(line: string | undefined): number | undefined {
  const ordinal = Number(membersOf(line ?? '{}').get('ordinal'));
  return Number.isSafeInteger(ordinal) ? ordinal : undefined;
}

/**
 * Returns a function that gives each line the next ordinal and a line feed. Codex refuses a paginated rollout
 * unless its ordinals are consecutive. If `first` is undefined, as for an older rollout, ordinals are removed.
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

/** Sets a header's link to an earlier file (`history_base`), and removes line numbers that renumbering makes wrong. */
export const withBase = (header: string, base: string | undefined): string =>
  withPayload(header, {
    history_base: base,
    forked_from_ordinal_exclusive: undefined,
    subagent_history_start_ordinal: undefined,
  });
