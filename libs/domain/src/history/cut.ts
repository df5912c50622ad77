// Where a compaction divides a path into what is summarised and what is kept.

import { atDepth } from '../common/chain.js';
import { required } from '../common/problem.js';
import { compactedThrough } from './context.js';
import {
  conversationBetween,
  entryAfter,
  entryBefore,
  isInConversation,
  newestInConversation,
  walkConversation,
} from './conversation.js';
import { messagesAt, shownThrough } from './edits.js';
import { leadingSystemMessages, type Entry, type Message } from './entry.js';
import { tokensAfter } from './tokens.js';
import { continuesTurn } from './tool-calls.js';

const DEFAULT_SHARE_KEPT = 0.25;
const MAX_DEFAULT_KEEP_TOKENS = 20_000;

const isTurn = ({ role }: Message): boolean => role !== undefined && role !== 'system';

/** The end of what has been compacted already, or the root. No cut lies before it. */
export const earliestCut = (head: Entry): Entry =>
  compactedThrough(head) ?? required(atDepth(head, 0), 'root');

export function defaultKeepTokens(head: Entry, room = Infinity): number {
  const share = Math.min(tokensAfter(earliestCut(head), head), room) * DEFAULT_SHARE_KEPT;
  return Math.max(1, Math.min(Math.floor(share), MAX_DEFAULT_KEEP_TOKENS));
}

/** Keeps the newest messages that fit and, unless that is none at all, the last turn whatever its size. */
export function cutKeeping(head: Entry, keepTokens: number): Entry {
  const floor = earliestCut(head);
  let latest = head;
  if (keepTokens > 0) {
    latest = floor;
    for (const entry of walkConversation(head, floor)) {
      if (!messagesAt(head, entry).some(isTurn)) continue;
      latest = required(entryBefore(entry), 'parent');
      break;
    }
  }
  const tooEarly = newestInConversation(latest, (entry) => tokensAfter(entry, head) > keepTokens);
  return cutAtOrBefore(head, tooEarly ? (entryAfter(tooEarly, latest) ?? latest) : floor);
}

/** Moves a cut back until no call is on one side of it with its result, present or to come, on the other. */
export function cutAtOrBefore(head: Entry, wanted: Entry): Entry {
  const floor = earliestCut(head);
  let nextTurn: Message | undefined;
  for (const entry of walkConversation(head, floor)) {
    const { openCalls, lastSpeaker, turn } = entry.path;
    const splits = nextTurn
      ? nextTurn.results !== undefined || continuesTurn(nextTurn, lastSpeaker)
      : !openCalls.isEmpty() || (lastSpeaker === 'assistant' && endsInReasoning(entry, turn));
    if (entry.depth <= wanted.depth && !splits) return entry;
    nextTurn = messagesAt(head, entry).find(isTurn) ?? nextTurn;
  }
  return floor;
}

function endsInReasoning(head: Entry, turn: Entry | undefined): boolean {
  for (const { messages } of walkConversation(head, turn?.parent)) {
    const last = messages.findLast(isTurn);
    if (last) return last.leads === true;
  }
  return false;
}

/** Whether a cut still parts no call from its result, whatever is appended in place of all after `base`. */
export function isCutValidAt(through: Entry, base: Entry): boolean {
  const { openCalls } = through.path;
  return (
    isInConversation(through, base) && (openCalls.isEmpty() || openCalls !== base.path.openCalls)
  );
}

/** The entries of the system messages that the context starts with. */
export function systemEntriesToKeep(head: Entry, through: Entry): Entry[] {
  const { compacted } = head.path;
  const start = compacted?.compaction
    ? [...compacted.compaction.kept, compacted]
    : conversationBetween(
        undefined,
        required(
          newestInConversation(through, ({ path }) => !path.lastSpeaker),
          'root',
        ),
      );
  return start.filter((entry) => leadingSystemMessages(entry).length > 0);
}

/** Whether a cut at `through` takes any turn out of the context at `head`. */
export function cutsAnything(head: Entry, through: Entry): boolean {
  const floor = earliestCut(head);
  return (
    through.path.lastSpeaker !== undefined &&
    shownThrough(head, through) > shownThrough(head, floor)
  );
}
