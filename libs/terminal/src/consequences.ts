// Describes how moving or archiving a branch has affected its side effects (such as emails) and its permissions.

import type { Session } from '#client';
import { excerpt } from '#formats';
import { effectLine } from './effects.js';
import { colors, counted, plain, shellWord } from './text.js';

const MAX_SHOWN = 10;

interface Consequences {
  readonly branch: string;
  readonly cancelledEffects?: readonly string[];
  readonly claimedEffects?: readonly string[];
  readonly completedEffects?: readonly string[];
  readonly revivedGrants?: readonly unknown[];
}

export async function consequenceLines(
  session: Session,
  { branch, cancelledEffects, claimedEffects, completedEffects, revivedGrants = [] }: Consequences,
): Promise<string[]> {
  // The command has already succeeded, so if a side effect's details cannot be fetched, show its id instead of failing.
  const lineOf = (id: string): Promise<string> =>
    session.effect(id).then(effectLine, () => `  ${id}`);
  const section = async (
    ids: readonly string[] = [],
    heading: (count: string) => string,
  ): Promise<string[]> => {
    if (ids.length === 0) return [];
    const more = `  And ${ids.length - MAX_SHOWN} earlier: anabranch effect list --branch ${shellWord(branch)}`;
    const lines = await Promise.all(ids.slice(-MAX_SHOWN).reverse().map(lineOf));
    return [
      heading(counted(ids.length, 'effect')),
      ...lines,
      ...(ids.length > MAX_SHOWN ? [more] : []),
    ];
  };
  const grants = revivedGrants.map((grant) => excerpt(JSON.stringify(grant), 60)).join(', ');
  return [
    ...(await section(cancelledEffects, (count) => `Cancelled ${count} that nobody had claimed:`)),
    ...(await section(completedEffects, (count) =>
      colors.yellow(`Not undone: ${count} already carried out:`),
    )),
    ...(await section(claimedEffects, (count) =>
      colors.yellow(`Not stopped: ${count} that a worker has claimed, and may have carried out:`),
    )),
    ...(grants
      ? [
          colors.yellow(
            `Grants that had been taken away hold again: ${plain(grants)}. --grants drop leaves them behind.`,
          ),
        ]
      : []),
  ];
}
