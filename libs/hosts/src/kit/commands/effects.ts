// Tells the user what a restore has meant for the agent's side effects, such as the messages that it has sent.

import type { Session } from '#client';
import { consequenceLines } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';

/**
 * Filters the ids of side effects (such as sent messages) to those completed at or after the event number `revision`, so that
 * a restore does not list every reply that a chat ever sent. `ids` is in order of completion, so this is a binary search.
 */
async function completedAfter(
  session: Session,
  ids: readonly string[],
  revision: number,
): Promise<readonly string[]> {
  let [low, high] = [0, ids.length];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const effect = await session.effect(ids[middle] ?? '').catch(() => undefined);
    if (effect?.completion && effect.completion.revision < revision) low = middle + 1;
    else high = middle;
  }
  return ids.slice(low);
}

/** Lists the side effects, such as sent messages, that a restore cancelled or cannot undo after the revision `since`. */
export async function effectLines(
  { conversation }: Mirror,
  session: Session,
  restored: Awaited<ReturnType<Session['restore']>>,
  since: number,
): Promise<string[]> {
  const completedEffects = await completedAfter(session, restored.completedEffects, since);
  // A restore in a coding agent never gives back a permission that the user removed, so none is listed as given back.
  const lines = await consequenceLines(session, {
    ...restored,
    completedEffects,
    revivedGrants: [],
  });
  if (conversation.project !== undefined) return lines;
  // Other people may read a chat, so show only the counts there. The indented detail lines contain recipients' addresses.
  return lines
    .filter((line) => !line.startsWith(' '))
    .map((line) => line.replace(/:(?=[^:]*$)/, '.'));
}
