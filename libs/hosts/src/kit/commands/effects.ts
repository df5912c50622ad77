// Reports, after a restore, on the branch's effects, such as the messages that a chat's agent has sent.

import type { Session } from '#client';
import { consequenceLines } from '#terminal';
import type { Mirror } from '../mirror/mirror.js';

/**
 * Returns the effects that were completed at or after `revision`. Every reply in a chat is an effect, so the earlier
 * ones would flood the report. `ids` is in order of completion, which allows a binary search.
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

/** Describes the effects that a restore has cancelled or could not undo. `since` is the checkpoint's revision. */
export async function effectLines(
  { conversation }: Mirror,
  session: Session,
  restored: Awaited<ReturnType<Session['restore']>>,
  since: number,
): Promise<string[]> {
  const completedEffects = await completedAfter(session, restored.completedEffects, since);
  // A host never regrants an approval that the user has removed, so there are no revived grants to report.
  const lines = await consequenceLines(session, {
    ...restored,
    completedEffects,
    revivedGrants: [],
  });
  if (conversation.project !== undefined) return lines;
  // A chat gets only the headings with the counts, because each effect's line shows its recipient's address.
  return lines
    .filter((line) => !line.startsWith(' '))
    .map((line) => line.replace(/:(?=[^:]*$)/, '.'));
}
