import type { MessageFacts } from '../events/message-facts.js';
import { estimateThrough } from './edits.js';
import { systemMessagesIn, type Compaction, type Entry, type StateVersion } from './entry.js';

export const tokensOfState = (state?: StateVersion): number =>
  state ? state.systemTokens + state.toolTokens : 0;

export const sumOfTokens = (messages: readonly MessageFacts[]): number =>
  messages.reduce((sum, { tokens }) => sum + tokens, 0);

/** The estimated tokens of the messages after `entry`, up to `head`. */
export const tokensAfter = (entry: Entry, head: Entry): number =>
  estimateThrough(head, head) - estimateThrough(head, entry);

/** The size that the context at `head` would have if `messages` replaced the path up to `through`. */
export function tokensIfCompacted(
  head: Entry,
  compaction: Pick<Compaction, 'through' | 'kept'> & { messages: readonly MessageFacts[] },
): number {
  const { through, kept, messages } = compaction;
  const ahead = sumOfTokens(kept.flatMap(systemMessagesIn)) + sumOfTokens(messages);
  return tokensOfState(head.path.state) + ahead + tokensAfter(through, head);
}
