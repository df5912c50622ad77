// Some tools poll their model on a timer. A "quiet" poll, whose answer reports nothing, is left out of later contexts.

import type { MessageFacts } from '../events/message-facts.js';
import type { LineEffects } from '../events/messages.js';
import { entryBefore, walkConversation } from '../history/conversation.js';
import { isOwnLine, isShown, type Entry } from '../history/entry.js';

/** Limits the search for a poll's prompt, so that reading any log takes linear time. */
const LINES_SEARCHED = 1000;

/** Returns undefined unless the line belongs to a quiet poll. A quiet answer replaces the poll, including its prompt. */
export function inQuietPoll(head: Entry, { role, line }: MessageFacts): LineEffects | undefined {
  const isQuiet = line?.poll === 'quiet';
  if (!isQuiet && role !== 'assistant' && role !== 'tool') return undefined;
  for (const entry of walkConversation(head)) {
    const [earlier] = entry.messages;
    if (head.depth - entry.depth >= LINES_SEARCHED || entry.compaction) break;
    if (!earlier) continue;
    const poll = earlier.line?.poll;
    // The model's further output after a quiet answer is hidden too.
    if (poll === 'quiet' && entry.replaces) return {};
    if (poll === 'prompt' && isQuiet) return { resumes: entryBefore(entry)?.id, replaces: true };
    if (isShown(earlier) && (!isQuiet || earlier.role === 'user' || poll === 'report')) break;
  }
  return undefined;
}

/**
 * Returns the entry before a poll that is unanswered at `head`, meaning that only calls and results follow its prompt.
 * The tool discards such a poll when the next prompt arrives. Until then, the poll may still be running.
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
