import type { Status } from '#client';
import { actorName, plain, shortTime } from '#terminal';

type Move = Status['lastMove'];

const NOUNS: Partial<Record<Move['kind'], string>> = {
  create: 'creation',
  state: 'change of state',
  replace: 'replacement of the last messages',
};

/** Returns a phrase such as "merge by ada at 2026-03-01 09:30:00Z". */
export const describeMove = ({ kind, actor, time }: Move): string =>
  `${NOUNS[kind] ?? kind} by ${plain(actorName(actor))} at ${shortTime(time)}`;
