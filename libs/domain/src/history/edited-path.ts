// Recomputes a path's token count and unanswered tool calls when a line of an agent's transcript edits an earlier message.

import { entryBefore, lastShown } from './conversation.js';
import { messagesAt, withEdit } from './edits.js';
import type { Entry, Message, PathFacts } from './entry.js';
import { NO_OPEN_CALLS, openCallsAfter } from './tool-calls.js';

/** The most entries that are re-read after an edit to find unanswered tool calls, so that many edits take linear time. */
const ENTRIES_REPLAYED = 64;

const closesCalls = ({ role, within, joins }: Message): boolean =>
  (role === 'user' || role === 'assistant') && !within && !joins;

const pairingOf = (message: Message | undefined): string =>
  JSON.stringify([message?.role, message?.calls, message?.results]);

/** Recomputes the unanswered tool calls and the last speaker, as an edit may have removed a call, a result or a whole turn. */
function lastTurn(head: Entry, path: PathFacts): Pick<PathFacts, 'openCalls' | 'lastSpeaker'> {
  const view = { path };
  const entries: Entry[] = [];
  let before: Entry | undefined = head;
  while (before && entries.length < ENTRIES_REPLAYED) {
    const entry: Entry | undefined = lastShown(before, view);
    before = entry && entryBefore(entry);
    if (!entry) break;
    entries.push(entry);
    if (messagesAt(view, entry).some(closesCalls)) break;
  }

  let openCalls = before?.path.openCalls ?? NO_OPEN_CALLS;
  let lastSpeaker = before?.path.lastSpeaker;
  for (const entry of entries.reverse()) {
    for (const message of messagesAt(view, entry)) {
      openCalls = openCallsAfter({ openCalls, lastSpeaker }, message, entry.id);
      if (message.role !== 'system') lastSpeaker = message.role;
    }
  }
  return { openCalls, lastSpeaker };
}

export function pathAfterEdit(head: Entry, target: Entry, replacement?: Message): PathFacts {
  const [current] = messagesAt(head, target);
  const path = { ...head.path, edits: withEdit(head.path.edits, target, replacement) };
  if (target.depth <= (path.compacted?.compaction?.through.depth ?? 0)) return path;

  path.tokens = Math.max(0, path.tokens - (current?.tokens ?? 0)) + (replacement?.tokens ?? 0);
  const pairsAlike = pairingOf(current) === pairingOf(replacement);
  return pairsAlike ? path : { ...path, ...lastTurn(head, path) };
}
