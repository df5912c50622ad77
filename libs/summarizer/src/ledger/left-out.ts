// Writes and parses a summary's last line, which counts the facts that did not fit.

import { addToCount } from '../collections.js';
import type { Kind } from './fact.js';
import { ALL_KINDS, KINDS } from './kinds.js';

const OPENING = 'Left out, and only in the history: ';

export const counted = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? '' : 's'}`;

export function leftOutLine(counts: Iterable<readonly [Kind, number]>): string {
  const byNoun = new Map(ALL_KINDS.map((kind) => [KINDS[kind].noun, 0]));
  for (const [kind, count] of counts) addToCount(byNoun, KINDS[kind].noun, count);
  const missing = [...byNoun].flatMap(([noun, count]) =>
    noun && count > 0 ? counted(count, noun) : [],
  );
  return missing.length > 0 ? `${OPENING}${missing.join(', ')}.` : '';
}

/** Parses the line that counts a summary's omitted facts into a count for each kind. Returns undefined for other lines. */
export function readLeftOut(line: string): [Kind, number][] | undefined {
  if (!line.startsWith(OPENING)) return undefined;
  return Array.from(line.matchAll(/(\d{1,9}) ([a-z ]+?)s?[,.]/g)).flatMap(([, count, noun]) => {
    const kind = ALL_KINDS.find((one) => KINDS[one].noun === noun);
    return kind ? [[kind, Number(count)]] : [];
  });
}
