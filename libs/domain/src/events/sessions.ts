import type { Stamp } from './common.js';

export type Labels = readonly string[] | Readonly<Record<string, string>>;

/** Seconds, or a number with a unit, such as `24h`. */
export type Duration = number | string;

/** `null` turns a rule off. */
export interface Policy {
  /** Shares of the state's `contextWindow`. */
  readonly autosaveAt: number | null;
  readonly compactAt: number | null;
  /** Times without activity. */
  readonly digestAfter: Duration | null;
  readonly retainFor: Duration | null;
  /** Refuse a write that changes a branch and has neither fence. */
  readonly requireFence: boolean | null;
}

export type PolicyChange = { readonly [Rule in keyof Policy]?: Policy[Rule] | 'default' };

export interface SessionEvents {
  SessionCreated: {
    key: string;
    format: string;
    title?: string;
    labels?: Labels;
    policy?: PolicyChange;
    dataRules?: readonly string[];
  };
  SessionUpdated: {
    format?: string;
    title?: string | null;
    labels?: Labels;
    policy?: PolicyChange;
    /** Added to those that the session has. */
    dataRules?: readonly string[];
  };
  SessionClosed: { branch: string };
  /** `earlier` repeats the key's former deletions, whose events are removed with the rest. */
  SessionDeleted: { key: string; earlier: readonly Stamp[]; expired?: true };
}
