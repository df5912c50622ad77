import type { Duration, Policy, PolicyChange } from '../events/sessions.js';

/** The settings of the Anabranch instance that makes a decision. */
export interface Instance {
  /** The policy of sessions that do not set their own. */
  readonly defaults: Policy;
  readonly defaultFormat: string;
  /** The formats whose hidden messages are bookkeeping, which a merge does not copy. */
  readonly formatsWithBookkeeping: readonly string[];
  readonly hasModel: boolean;
  readonly allowedDataRules: readonly string[];
  /** How long a claim on a job lasts, and a claim on an effect unless its worker asks otherwise. */
  readonly leaseMs: number;
}

const UNIT_MS = new Map([
  ['ms', 1],
  ['', 1000],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
  ['d', 86_400_000],
]);
const LONGEST_MS = 100 * 365 * 86_400_000;

/** NaN for what is no duration. */
export function durationMs(duration: Duration): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]*)$/.exec(String(duration)) ?? [];
  const ms = Math.round(Number(count) * (UNIT_MS.get(unit) ?? NaN));
  return ms <= LONGEST_MS ? ms : NaN;
}

export const isShare = (value: unknown): value is number =>
  typeof value === 'number' && value > 0 && value <= 1;

/** Zero is refused: many mean "never" by it, and here it would mean "at once". */
export const isIdleTime = (value: unknown): value is Duration =>
  (typeof value === 'string' || typeof value === 'number') && durationMs(value) > 0;

/** A session's own rules after a change. Those that it lacks are the server's. */
export function changedPolicy(own: Partial<Policy>, change: PolicyChange = {}): Partial<Policy> {
  return Object.fromEntries(
    Object.entries({ ...own, ...change }).filter(([, rule]) => rule !== 'default'),
  );
}

export const policyOf = (own: Partial<Policy>, defaults: Policy): Policy => ({
  ...defaults,
  ...own,
});
