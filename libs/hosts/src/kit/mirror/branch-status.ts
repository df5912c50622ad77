// Finds out how a conversation's branch has changed since the conversation last wrote to it.

import type { BranchInfo, Session } from '#client';
import { isFields } from '#formats';
import { hasCode } from '#terminal';
import { ignoreUnknownRef } from '../errors.js';
import type { Link } from '../state/links.js';

/**
 * - `same`: the branch has only the conversation's own lines, and changes of state.
 * - `merged`: the branch also has a merge or a compaction that the host has not loaded.
 * - `diverged`: the branch has been rewound or archived, or has another conversation's messages.
 */
export type BranchStatus = 'same' | 'merged' | 'diverged';

export async function hasLine(session: Session, id: string): Promise<boolean> {
  try {
    return !!(await session.history({ ref: `id:${id}`, limit: 1 }).catch(ignoreUnknownRef));
  } catch (error) {
    // The server refuses the lookup as ambiguous if several branches have a message with this id, so the message exists.
    if (hasCode(error, 'invalid_request')) return true;
    throw error;
  }
}

/** Compares a branch with what the conversation last wrote. Returns undefined if the store has lost those writes. */
export async function compareBranch(
  session: Session,
  link: Link,
  conversation: string,
): Promise<{ now: BranchInfo; status: BranchStatus } | undefined> {
  const now = await session.branch(link.branch).catch(ignoreUnknownRef);
  if (!now || now.version < link.version) return undefined;
  if (now.archived) return { now, status: 'diverged' };
  if (now.version === link.version) return { now, status: 'same' };

  const diff = await session.diff({ from: link.head, to: now.head }).catch(ignoreUnknownRef);
  if (!diff) return undefined;
  const { entries } = diff.to;
  const isOwn = (meta: unknown): boolean => isFields(meta) && meta.transcript === conversation;
  const hasOthers = entries.some(
    ({ kind, job, meta }) => kind === 'message' && !job && !isOwn(meta),
  );
  if (diff.base !== link.head || hasOthers) return { now, status: 'diverged' };
  return { now, status: entries.some(({ job }) => job) ? 'merged' : 'same' };
}
