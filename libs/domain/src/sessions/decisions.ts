import { emit, emitUnless, type Change } from '../aggregate/change.js';
import { isFenced, type BranchTarget } from '../aggregate/fences.js';
import { changedPolicy } from '../aggregate/policy.js';
import { detailsOf } from '../aggregate/session.js';
import { LIMITS } from '../common/limits.js';
import { Problem } from '../common/problem.js';
import type { Labels, PolicyChange } from '../events/sessions.js';

export interface SessionSettings {
  readonly format?: string;
  /** `null` removes the title. */
  readonly title?: string | null;
  readonly labels?: Labels;
  readonly policy?: PolicyChange;
  /** Data rules to add to the session's existing ones. */
  readonly dataRules?: readonly string[];
}

/** Returns the given data rules that the session lacks, or undefined if none, so that older releases can read the event. */
function newDataRules(
  given: readonly string[] = [],
  existing: readonly string[] = [],
): string[] | undefined {
  const added = [...new Set(given)].filter((rule) => !existing.includes(rule));
  if (added.length === 0) return undefined;
  if (existing.length + added.length <= LIMITS.dataRulesPerSession) return added;
  throw new Problem(
    'too_large',
    `A session can have at most ${LIMITS.dataRulesPerSession} data rules, and this one has ${existing.length}.`,
  );
}

export function putSession(change: Change, settings: SessionSettings): Change {
  const { format, title, labels, policy } = settings;
  const { key, details } = change.session;
  const dataRules = newDataRules(settings.dataRules, details?.dataRules);
  if (!details) {
    const data = {
      key,
      format: format ?? change.instance.defaultFormat,
      title: title ?? undefined,
      labels,
      policy,
      dataRules,
    };
    return emit(change, 'SessionCreated', data);
  }
  const isUnchanged =
    dataRules === undefined &&
    (format === undefined || format === details.format) &&
    (title === undefined || (title ?? undefined) === details.title) &&
    (labels === undefined || JSON.stringify(labels) === JSON.stringify(details.labels)) &&
    JSON.stringify(changedPolicy(details.policy, policy)) === JSON.stringify(details.policy);
  const data = { format, title, labels, policy, dataRules };
  return emitUnless(isUnchanged, change, 'SessionUpdated', data);
}

/** Creates the session on its first write, unless the caller sent `ifVersion` or `ifEpoch` and so expects it to exist. */
export function createIfAbsent(change: Change, target: BranchTarget, format?: string): Change {
  return change.session.details || isFenced(target) ? change : putSession(change, { format });
}

export function deleteSession(change: Change): Change {
  const { session } = change;
  detailsOf(session);
  return emit(change, 'SessionDeleted', { key: session.key, earlier: session.deletions });
}
