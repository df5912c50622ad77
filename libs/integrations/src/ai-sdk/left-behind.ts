// Finds the UI messages that a restore or an edit has taken off a branch.

import { hasCode } from '../has-code.js';
import { all } from '../paging.js';
import { isJson, type Json } from './encoding.js';
import { type Reader } from './path.js';

async function isInSession({ session }: Reader, id: unknown): Promise<boolean> {
  try {
    await session.messages({ ref: `id:${String(id)}`, last: 0 });
    return true;
  } catch (error) {
    if (hasCode(error, 'ref_not_found', 'forbidden')) return false;
    // Several entries have the id.
    if (hasCode(error, 'invalid_request')) return true;
    throw error;
  }
}

/** For each rewind of the branch, newest first, the ids that it left. */
async function* rewinds({ session, branch }: Reader): AsyncGenerator<unknown[], void> {
  const events = await all((paging) => session.log({ ...paging, branch, type: 'BranchRestored' }));
  for (const { data } of events.reverse()) {
    const { entry, before } = data as { entry: string; before: string };
    const { entries } = (await session.diff({ from: entry, to: before })).to;
    yield entries.map(({ message }) => (isJson(message) ? message.id : undefined));
  }
}

/**
 * How many of the first messages, which are not on the branch, once were: their writer is behind.
 * One that only other branches have had is new here, as when two forks are given the same prompt.
 */
export async function countLeft(reader: Reader, messages: readonly Json[]): Promise<number> {
  const left = new Set<unknown>();
  const earlier = rewinds(reader);
  for (const [at, { id }] of messages.entries()) {
    // Nearly every message is new to the session, and then no history is read.
    if (!left.has(id) && !(await isInSession(reader, id))) return at;
    while (!left.has(id)) {
      const { done, value } = await earlier.next();
      if (done) return at;
      for (const one of value) left.add(one);
    }
  }
  return messages.length;
}
