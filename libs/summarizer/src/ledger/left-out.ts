// Writes and parses a summary's last line, which counts the facts that did not fit.

import { addToCount } from '../collections.js';
import type { LeftOut } from './fact.js';
import { ALL_KINDS, KINDS } from './kinds.js';

const OPENING = 'Left out, and only in the history: ';

export const NOUNS = new Map<LeftOut, string | undefined>([
  ['unread', 'unread message'],
  ['shortened', 'partly read message'],
  ...ALL_KINDS.map((kind) => [kind, KINDS[kind].noun] as const),
]);

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export function leftOutLine(counts: Iterable<readonly [LeftOut, number]>): string {
  const byNoun = new Map(Array.from(NOUNS.values(), (noun) => [noun, 0]));
  for (const [kind, count] of counts) addToCount(byNoun, NOUNS.get(kind), count);
  const missing = [...byNoun].flatMap(([noun, count]) =>
    noun && count > 0 ? counted(count, noun) : [],
  );
  return missing.length > 0 ? `${OPENING}${missing.join(', ')}.` : '';
}

/** Parses the line that counts a summary's omitted facts into a count for each kind. Returns undefined for other lines. */
export function readLeftOut(line: string): [LeftOut, number][] | undefined {
  if (!line.startsWith(OPENING)) return undefined;
  return Array.from(line.matchAll(/(\d{1,9}) ([a-z ]+?)s?[,.]/g)).flatMap(([, count, noun]) => {
    const kind = [...NOUNS.keys()].find((one) => NOUNS.get(one) === noun);
    return kind ? [[kind, Number(count)]] : [];
  });
}
