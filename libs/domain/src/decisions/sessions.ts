import { emit, emitUnless, type Change } from '../change.js';
import type { Labels, PolicyChange } from '../events.js';
import { isFenced, type BranchTarget } from '../fences.js';
import { changedPolicy } from '../policy.js';
import { detailsOf } from '../session.js';

export const DEFAULT_FORMAT = 'openai-chat';

export interface SessionSettings {
  readonly format?: string;
  /** `null` removes the title. */
  readonly title?: string | null;
  readonly labels?: Labels;
  readonly policy?: PolicyChange;
}

export function putSession(change: Change, settings: SessionSettings): Change {
  const { format, title, labels, policy } = settings;
  const { key, details } = change.session;
  if (!details) {
    const data = {
      key,
      format: format ?? DEFAULT_FORMAT,
      title: title ?? undefined,
      labels,
      policy,
    };
    return emit(change, 'SessionCreated', data);
  }
  const alreadySo =
    (format === undefined || format === details.format) &&
    (title === undefined || (title ?? undefined) === details.title) &&
    (labels === undefined || JSON.stringify(labels) === JSON.stringify(details.labels)) &&
    JSON.stringify(changedPolicy(details.policy, policy)) === JSON.stringify(details.policy);
  return emitUnless(alreadySo, change, 'SessionUpdated', { format, title, labels, policy });
}

/** A first write creates its session, unless a fence shows that its caller expects an old one. */
export function createIfAbsent(change: Change, target: BranchTarget, format?: string): Change {
  return change.session.details || isFenced(target) ? change : putSession(change, { format });
}

export function deleteSession(change: Change): Change {
  const { session } = change;
  detailsOf(session);
  return emit(change, 'SessionDeleted', { key: session.key, earlier: session.deletions });
}
