// Builds and reads the catalog's indexes of sessions by time: the recent ones, and the idle ones.

import { includes, type KeyRange } from '#access';
import {
  activeAt,
  hasWorkFor,
  durationMs,
  IDLE_RULES,
  idleSince,
  isDue,
  policyOf,
  type IdleRule,
  type Policy,
} from '#domain';
import * as table from './layout.js';
import { numberIn, sortable, type SessionSummary } from './layout.js';
import { listSessions, rowsUnder } from './lists.js';
import type { CatalogView } from './rows.js';

const MINUTE_MS = 60_000;
const LAST_MINUTE = 2 ** 32;
/** How many sessions are read at once. Fewer matches than this are sorted in memory; more use the `recent` index. */
const BATCH_SIZE = 500;

const minuteOf = (ms: number): number => Math.floor(ms / MINUTE_MS);

/** Returns a sort key that puts the most recently active session first. */
export const recencyOf = ({ activity }: SessionSummary): string =>
  sortable(LAST_MINUTE - minuteOf(Date.parse(activeAt(activity))));

export function timeRowsOf(summary: SessionSummary): string[] {
  const { key, details, activity } = summary;
  const at = idleSince(activity);
  const due = IDLE_RULES.filter((rule) => hasWorkFor(rule, activity)).flatMap((rule) => {
    const own = details.policy[rule];
    if (own === null) return [];
    return own === undefined
      ? table.idle.key(rule, 'server', sortable(minuteOf(at)), key)
      : table.idle.key(rule, 'own', sortable(minuteOf(at + durationMs(own))), key);
  });
  return [table.recent.key(recencyOf(summary), key), ...due];
}

export async function summariesOf(
  { read }: CatalogView,
  keys: readonly string[],
): Promise<SessionSummary[]> {
  const found = await read(keys.map((key) => table.sessions.one(key)));
  return found.flat().map((row) => table.sessions.valueOf(row));
}

/** Returns the sessions in a range of keys, the most recently active first. */
export async function recentSessions(
  view: CatalogView,
  range: KeyRange | undefined,
  limit: number,
): Promise<SessionSummary[]> {
  let found = await listSessions(view, { keys: range, limit: BATCH_SIZE });
  if (range && found.length === BATCH_SIZE) {
    const keys: string[] = [];
    let lastMinute: string | undefined;
    for await (const row of rowsUnder(view, table.recent.startingWith())) {
      const [minute, key] = table.recent.partsOf(row);
      if (keys.length >= limit && minute !== lastMinute) break;
      if (includes(range, key)) keys.push(key);
      lastMinute = minute;
    }
    found = await summariesOf(view, keys);
  }
  const timeOf = ({ activity }: SessionSummary): number => Date.parse(activeAt(activity));
  return found.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, limit);
}

/** Returns the keys of up to `limit` sessions that have been idle for long enough for the rule to apply. */
export async function idleSessions(
  view: CatalogView,
  rule: IdleRule,
  { defaults, now, limit }: { defaults: Policy; now: number; limit: number },
): Promise<string[]> {
  const serverDefault = defaults[rule];
  const cutoffs = [
    ['own', now] as const,
    ...(serverDefault === null ? [] : [['server', now - durationMs(serverDefault)] as const]),
  ];
  const due: string[] = [];
  for (const [whose, cutoff] of cutoffs) {
    const prefix = table.idle.key(rule, whose);
    // Start with one row, which is usually enough to see that nothing is due.
    for (let after: string | undefined, size = 1; due.length < limit; size = BATCH_SIZE) {
      const page = (await view.read([{ prefix, after, limit: size }])).flat();
      const reached = page
        .map((row) => table.idle.partsOf(row))
        .filter(([, , minute]) => numberIn(minute) <= minuteOf(cutoff));
      const keys = reached.map(([, , , key]) => key);
      for (const { key, details, activity } of await summariesOf(view, keys)) {
        if (isDue(rule, activity, policyOf(details.policy, defaults), now)) due.push(key);
      }
      if (reached.length < size) break;
      after = page.at(-1)?.key;
    }
  }
  return due.slice(0, limit);
}
