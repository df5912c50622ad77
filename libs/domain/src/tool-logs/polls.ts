// Some tools poll their model on a timer, and send it no poll again that had nothing to report.

import type { MessageFacts } from '../events/message-facts.js';
import type { LineEffects } from '../events/messages.js';
import { entryBefore, walkConversation } from '../history/conversation.js';
import { isOwnLine, isShown, type Entry } from '../history/entry.js';

/** How far back a poll's prompt is looked for, so that a log full of answers stays linear. */
const LINES_SEARCHED = 1000;

/**
 * Undefined unless the line belongs to a quiet poll. The answer that ends one takes the place of
 * all that came since its prompt, and what the model says after that answer is left out too.
 */
export function inQuietPoll(head: Entry, { role, line }: MessageFacts): LineEffects | undefined {
  const isQuiet = line?.poll === 'quiet';
  if (!isQuiet && role !== 'assistant' && role !== 'tool') return undefined;
  for (const entry of walkConversation(head)) {
    const [earlier] = entry.messages;
    if (head.depth - entry.depth >= LINES_SEARCHED || entry.compaction) break;
    if (!earlier) continue;
    const poll = earlier.line?.poll;
    if (poll === 'quiet' && entry.replaces) return {};
    if (poll === 'prompt' && isQuiet) return { resumes: entryBefore(entry)?.id, replaces: true };
    if (isShown(earlier) && (!isQuiet || earlier.role === 'user' || poll === 'report')) break;
  }
  return undefined;
}

/**
 * The entry before a poll that is still unanswered at `head`: only calls and their results follow its
 * prompt. The tool drops such a poll when the next prompt comes. Until then it may still be running.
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
