// Finds which messages an agent summarised when it compacted its own context and recorded that in its transcript file.

import { compactedThrough, entryBeforeLast } from '../history/context.js';
import {
  entryAfter,
  entryBefore,
  isInConversation,
  newestInConversation,
} from '../history/conversation.js';
import { shownThrough } from '../history/edits.js';
import type { Entry } from '../history/entry.js';
import { entriesAwaiting, messageOnPath, type MessageIds } from '../history/message-ids.js';
import type { ToolCut } from '../history/new-message.js';

/** The last entry that an agent's own compaction summarises, or `head` if the first line to keep is not in the conversation. */
export function cutOfTool(head: Entry, ids: MessageIds, { keepFrom, keepLast }: ToolCut): Entry {
  if (keepFrom === undefined) {
    const summarised = Math.max(0, shownThrough(head, head) - (keepLast ?? 0));
    return newestInConversation(head, (entry) => shownThrough(head, entry) <= summarised) ?? head;
  }
  const first =
    typeof keepFrom === 'number'
      ? lineAt(head, keepFrom)
      : (messageOnPath(ids, keepFrom, head) ?? childOfMissingLine(head, ids, keepFrom));
  if (!first) return head;
  if (isInConversation(first, head)) return entryBefore(first) ?? head;
  // The first line to keep may have been dropped, as part of a timer-driven prompt whose answer had no news.
  const before = newestInConversation(head, ({ depth }) => depth < first.depth);
  return before && entryAfter(before, head)?.replaces ? before : head;
}

function lineAt(head: Entry, index: number): Entry | undefined {
  const later = head.path.storedMessages - index - 1;
  return later < 0 ? undefined : entryBeforeLast(head, later);
}

/** Finds the transcript line whose parent is the missing line `id`, so that one damaged line does not lose those after it. */
function childOfMissingLine(head: Entry, ids: MessageIds, id: string): Entry | undefined {
  const floor = compactedThrough(head)?.depth ?? 0;
  for (const entry of entriesAwaiting(ids, id))
    if (entry.depth > floor && isInConversation(entry, head)) return entry;
  return undefined;
}
