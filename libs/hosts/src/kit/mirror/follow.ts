// What has happened to a conversation's branch since the conversation last wrote to it.

import type { BranchInfo, Session } from '#client';
import { isFields } from '#formats';
import type { Link } from './links.js';

/**
 * - `same`: the branch has only the conversation's own lines, and changes of state.
 * - `merged`: it also has a merge or a compaction that the host has not loaded.
 * - `diverged`: it has been rewound or archived, or has another conversation's messages.
 */
export async function compare(
  session: Session,
  link: Link,
  branch: BranchInfo,
  conversation: string,
): Promise<'same' | 'merged' | 'diverged'> {
  if (branch.archived) return 'diverged';
  if (branch.version === link.version) return 'same';

  const { base, to } = await session.diff({ from: link.head, to: branch.head });
  const isOwn = (meta: unknown): boolean => isFields(meta) && meta.transcript === conversation;
  const hasOthers = to.entries.some(
    ({ kind, job, meta }) => kind === 'message' && !job && !isOwn(meta),
  );
  if (base !== link.head || hasOthers) return 'diverged';
  return to.entries.some(({ job }) => job) ? 'merged' : 'same';
}
