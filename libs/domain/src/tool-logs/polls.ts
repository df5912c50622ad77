// Some agents "poll": they prompt their model on a timer. A "quiet" poll, whose answer has no news, is left out of contexts.

import type { MessageFacts } from '../events/message-facts.js';
import type { LineEffects } from '../events/messages.js';
import { entryBefore, walkConversation } from '../history/conversation.js';
import { isOwnLine, isShown, type Entry } from '../history/entry.js';

/** Limits the search back for a timer-driven prompt, so that reading any transcript file takes linear time. */
const LINES_SEARCHED = 1000;

/** If the line answers a timer-driven prompt with no news, returns how to drop that exchange from the context. Else undefined. */
export function inQuietPoll(head: Entry, { role, line }: MessageFacts): LineEffects | undefined {
  const isQuiet = line?.poll === 'quiet';
  if (!isQuiet && role !== 'assistant' && role !== 'tool') return undefined;
  for (const entry of walkConversation(head)) {
    const [earlier] = entry.messages;
    if (head.depth - entry.depth >= LINES_SEARCHED || entry.compaction) break;
    if (!earlier) continue;
    const poll = earlier.line?.poll;
    // After an answer with no news, the model's further output in that turn is left out of the context too.
    if (poll === 'quiet' && entry.replaces) return {};
    if (poll === 'prompt' && isQuiet) return { resumes: entryBefore(entry)?.id, replaces: true };
    if (isShown(earlier) && (!isQuiet || earlier.role === 'user' || poll === 'report')) break;
  }
  return undefined;
}

/**
 * If the last prompt at `head` is timer-driven and only tool calls and results follow it, returns the entry before it.
 * The agent discards such an unanswered prompt when the next prompt arrives. Until then, the model may still answer.
 */
export function beforeUnansweredPoll(head: Entry): Entry | undefined {
  for (const entry of walkConversation(head)) {
    const [message] = entry.messages;
    if (head.depth - entry.depth >= LINES_SEARCHED || entry.compaction) break;
    if (!message) continue;
    if (!isOwnLine(entry)) break;
    if (!isShown(message) || message.role === 'tool') continue;
    const { calls = [], line } = message;
    if (line?.poll === 'prompt') return entryBefore(entry);
    const hasReported =
      line?.poll === 'report' && !calls.every(({ id }) => head.path.openCalls.has(id));
    if (calls.length === 0 || hasReported) break;
  }
  return undefined;
}
