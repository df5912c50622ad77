// Recomputes a path's facts when a line of a tool's log edits an earlier message.

import { entryBefore, lastShown } from './conversation.js';
import { messagesAt, withEdit } from './edits.js';
import type { Entry, Message, PathFacts } from './entry.js';
import { NO_OPEN_CALLS, openCallsAfter } from './tool-calls.js';

/** The most entries that are replayed to recompute open calls, so that a log of many edits takes linear time. */
const ENTRIES_REPLAYED = 64;

const closesCalls = ({ role, within, joins }: Message): boolean =>
  (role === 'user' || role === 'assistant') && !within && !joins;

const pairingOf = (message: Message | undefined): string =>
  JSON.stringify([message?.role, message?.calls, message?.results]);

/** Replays the last turn, because an edit may have removed a call, a result or the whole turn. */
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
