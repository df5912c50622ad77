// Chooses the point where a compaction divides the history, called the "cut". It is the last entry that is summarised.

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
import { systemMessagesIn, type Entry, type Message } from './entry.js';
import { tokensAfter } from './tokens.js';
import { continuesTurn } from './tool-calls.js';

const DEFAULT_SHARE_KEPT = 0.25;
const MAX_DEFAULT_KEEP_TOKENS = 20_000;

const isTurn = ({ role }: Message): boolean => role !== undefined && role !== 'system';

/** The earliest entry at which a new compaction can end: the last entry already summarised, or else the root. */
export const earliestCut = (head: Entry): Entry =>
  compactedThrough(head) ?? required(atDepth(head, 0), 'root');

export function defaultKeepTokens(head: Entry, room = Infinity): number {
  const share = Math.min(tokensAfter(earliestCut(head), head), room) * DEFAULT_SHARE_KEPT;
  return Math.max(1, Math.min(Math.floor(share), MAX_DEFAULT_KEEP_TOKENS));
}

/** The last entry to summarise so that the rest fits in `keepTokens`. Unless `keepTokens` is 0, the last turn always stays. */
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

/** The last entry to summarise: `wanted`, or an earlier one if a tool call would be parted from its present or future result. */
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

// Whether a compaction of the history up to `through` stays valid when the branch is rewound to `base`. It does not if
// `base` comes before `through`, or if a summarised tool call is still unanswered at `base`.
export function isCutValidAt(through: Entry, base: Entry): boolean {
  const { openCalls } = through.path;
  return (
    isInConversation(through, base) && (openCalls.isEmpty() || openCalls !== base.path.openCalls)
  );
}

/** The entries of the system messages at the start of the context, which a compaction keeps. */
export function systemEntriesToKeep(head: Entry, through: Entry): Entry[] {
  const { compacted } = head.path;
  const beforeFirstTurn = (): Entry | undefined =>
    newestInConversation(through, ({ path }) => !path.lastSpeaker);
  const start = compacted?.compaction
    ? [...compacted.compaction.kept, compacted]
    : conversationBetween(undefined, required(beforeFirstTurn(), 'root'));
  return start.filter((entry) => systemMessagesIn(entry).length > 0);
}

/** Whether summarising the history up to `through` would remove at least one turn from the context at `head`. */
export function cutsAnything(head: Entry, through: Entry): boolean {
  const floor = earliestCut(head);
  return (
    through.path.lastSpeaker !== undefined &&
    shownThrough(head, through) > shownThrough(head, floor)
  );
}
