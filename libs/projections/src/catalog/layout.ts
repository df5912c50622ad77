// The catalog's rows. A key is a table's letter and some parts, each followed by a control character,
// which no session key or name holds. A value is JSON.

import type { KeyRange } from '#access';
import type {
  Activity,
  Checkpoint,
  EventType,
  IdleRule,
  JobId,
  Labels,
  SessionDetails,
} from '#domain';
import type { Range, Row } from './rows.js';

/** The catalog is disposable: another number here means a new one, built again from the log. */
export const CATALOG_VERSION = 4;

const TERMINATOR = '\x01';

export interface SessionSummary {
  readonly key: string;
  readonly details: SessionDetails;
  readonly activity: Activity;
  readonly branchCount: number;
  readonly revision: number;
  readonly updatedAt: string;
}

export interface Progress {
  /** New at each start from the beginning. */
  readonly build: string;
  readonly cursor: string | undefined;
  readonly events: number;
}

class Table<Parts extends readonly string[], Value> {
  constructor(private readonly letter: string) {}

  key(...parts: Parts | [string] | [string, string]): string {
    return [this.letter, ...parts, ''].join(TERMINATOR);
  }

  /** What the keys whose first part starts with `start` begin with. */
  startingWith(start = ''): string {
    return this.letter + TERMINATOR + start;
  }

  one(...parts: Parts): Range {
    return { prefix: this.key(...parts), limit: 1 };
  }

  partsOf({ key }: Row): Parts {
    return key.split(TERMINATOR).slice(1, -1) as readonly string[] as Parts;
  }

  valueOf({ value }: Row): Value {
    return JSON.parse(value) as Value;
  }

  row(parts: Parts, value: Value): [key: string, value: string] {
    return [this.key(...parts), JSON.stringify(value)];
  }
}

export const progress = new Table<[], Progress>('@');
export const sessions = new Table<[key: string], SessionSummary>('S');
/** Events before `since` belong to a deleted session. */
export const streams = new Table<[stream: string], { key: string; since: number }>('K');
export const labels = new Table<[term: string, key: string], 0>('L');
export const checkpoints = new Table<[key: string, name: string], Checkpoint>('C');
/** Until when a worker holds the job, or 0. */
export const jobs = new Table<[key: string, job: JobId], number>('J');
/** The most recently active first. These two are by the minute, so that few events move a row. */
export const recent = new Table<[minutesLeft: string, key: string], 0>('T');
/** By when a session's own rule falls due or, under the server's, by when it was last active. */
export const idle = new Table<
  [rule: IdleRule, whose: 'own' | 'server', minute: string, key: string],
  0
>('I');
export const purges = new Table<[stream: string, revision: string], { key: string }>('P');
export const audit = new Table<
  [type: EventType, time: string, stream: string, revision: string],
  [actor: string, branch: string | null, ...others: string[]]
>('A');
/** Finds a session's rows in `audit` again, to remove them. */
export const auditByStream = new Table<
  [stream: string, revision: string],
  [type: EventType, time: string]
>('R');

/** What the part that is a session's key starts with, in the rows of a range. Undefined if no key is in it. */
export function startOfKeys(keys: KeyRange | undefined): string | undefined {
  if (!keys || /[\p{Cc}\p{Cs}]/u.test(keys.start)) return undefined;
  return keys.isExact ? keys.start + TERMINATOR : keys.start;
}

/** 64 bits of the digest in a stream's name. Every event's rows hold it twice, so it is kept short. */
export const shortName = (stream: string): string => stream.slice(-16);

/** Sorts as the number does. */
export function sortable(number: number): string {
  const digits = number.toString(36);
  return digits.length.toString(36) + digits;
}

export const numberIn = (text: string): number => parseInt(text.slice(1), 36);

/** A label can hold any character, and JSON escapes those that a key cannot. */
export const labelTerm = (label: string): string => JSON.stringify(label);

/** What a `label` filter may say to match: a tag, a name, or `name=value`. */
export function labelTerms(given: Labels): string[] {
  const terms = Array.isArray(given)
    ? (given as string[])
    : Object.entries(given).flatMap(([name, value]) => [name, `${name}=${value}`]);
  return terms.map(labelTerm);
}
