// Finds the UI messages that a restore or an edit has removed from a branch.

import { hasCode } from '../errors.js';
import { readAll } from '../paging.js';
import { isJson, type Json } from './encoding.js';
import type { Reader } from './path.js';

async function isInSession({ session }: Reader, id: unknown): Promise<boolean> {
  try {
    await session.messages({ ref: `id:${String(id)}`, last: 0 });
    return true;
  } catch (error) {
    if (hasCode(error, 'ref_not_found', 'forbidden')) return false;
    // The server answers `invalid_request` when several entries have the id, so the id does exist.
    if (hasCode(error, 'invalid_request')) return true;
    throw error;
  }
}

/** Yields the ids of the messages that each rewind removed from the branch, newest rewind first. */
async function* rewinds({ session, branch }: Reader): AsyncGenerator<unknown[], void> {
  const events = await readAll((paging) =>
    session.log({ ...paging, branch, type: 'BranchRestored' }),
  );
  for (const { data } of events.reverse()) {
    const { entry, before } = data as { entry: string; before: string };
    const { entries } = (await session.diff({ from: entry, to: before })).to;
    yield entries.map(({ message }) => (isJson(message) ? message.id : undefined));
  }
}

/**
 * Counts the leading messages that a rewind removed from this branch, which shows that the caller's list is out of
 * date. A message that was only ever on other branches counts as new, as when two forks get the same prompt.
 */
export async function countRewound(reader: Reader, messages: readonly Json[]): Promise<number> {
  const removed = new Set<unknown>();
  const earlier = rewinds(reader);
  for (const [at, { id }] of messages.entries()) {
    // Nearly every message is new to the session, and this check avoids reading the history for those.
    if (!removed.has(id) && !(await isInSession(reader, id))) return at;
    while (!removed.has(id)) {
      const { done, value } = await earlier.next();
      if (done) return at;
      for (const one of value) removed.add(one);
    }
  }
  return messages.length;
}
