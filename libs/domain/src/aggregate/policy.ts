import type { Duration, Policy, PolicyChange } from '../events/sessions.js';

/** The settings of the Anabranch instance that makes a decision. */
export interface Instance {
  /** The policy of sessions that do not set their own. */
  readonly defaults: Policy;
  readonly defaultFormat: string;
  /** The message formats that mix a framework's internal records with messages for a model. Merges skip those records. */
  readonly formatsWithBookkeeping: readonly string[];
  readonly hasModel: boolean;
  readonly allowedDataRules: readonly string[];
  /** How long a worker may hold a job without renewing its claim. Also the default for a claim on a side effect. */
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

/** Converts a duration to milliseconds. Returns NaN if it is invalid or longer than 100 years. */
export function durationMs(duration: Duration): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]*)$/.exec(String(duration)) ?? [];
  const ms = Math.round(Number(count) * (UNIT_MS.get(unit) ?? NaN));
  return ms <= LONGEST_MS ? ms : NaN;
}

export const isShare = (value: unknown): value is number =>
  typeof value === 'number' && value > 0 && value <= 1;

/** Whether the value is a duration above zero. Users often write 0 for "never", but here it would mean "immediately". */
export const isIdleTime = (value: unknown): value is Duration =>
  (typeof value === 'string' || typeof value === 'number') && durationMs(value) > 0;

/** Applies a change to a session's own rules. `default` removes a rule, so that the server's setting applies. */
export function changedPolicy(own: Partial<Policy>, change: PolicyChange = {}): Partial<Policy> {
  return Object.fromEntries(
    Object.entries({ ...own, ...change }).filter(([, rule]) => rule !== 'default'),
  );
}

export const policyOf = (own: Partial<Policy>, defaults: Policy): Policy => ({
  ...defaults,
  ...own,
});
