// Chooses a compaction's "cut": the last entry that is summarised. The entries after it are kept.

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

/** The earliest possible cut: that of the latest compaction, or the root. */
export const earliestCut = (head: Entry): Entry =>
  compactedThrough(head) ?? required(atDepth(head, 0), 'root');

export function defaultKeepTokens(head: Entry, room = Infinity): number {
  const share = Math.min(tokensAfter(earliestCut(head), head), room) * DEFAULT_SHARE_KEPT;
  return Math.max(1, Math.min(Math.floor(share), MAX_DEFAULT_KEEP_TOKENS));
}

/** The cut that keeps the newest messages within `keepTokens`, and at least the last turn unless that is 0. */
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

/** Moves a cut back until it separates no tool call from its result, including results that are still to come. */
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

/** Whether the cut at `through` keeps calls with their results, whatever replaces the entries after `base`. */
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

/** Whether a cut at `through` removes at least one turn from the context at `head`. */
export function cutsAnything(head: Entry, through: Entry): boolean {
  const floor = earliestCut(head);
  return (
    through.path.lastSpeaker !== undefined &&
    shownThrough(head, through) > shownThrough(head, floor)
  );
}
