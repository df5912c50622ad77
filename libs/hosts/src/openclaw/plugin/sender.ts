// Tracks who is writing in the agent's main chat, which several people may share.

import type { Inbound, RunContext } from './api.js';
import { hashOf } from './chat.js';
import type { Memory } from './chat-states.js';
import { OPERATOR } from './protocol.js';

export const OWN_CLIENTS = 'webchat';

function personIn({ Provider, ChatType, SenderId, From }: Inbound): string | undefined {
  if (Provider === OWN_CLIENTS) return OPERATOR;
  const who = (ChatType ?? 'direct') === 'direct' ? (SenderId ?? From) : From;
  return who && hashOf(`${Provider ?? ''} ${who}`);
}

export function noteSender(memory: Memory, message: Inbound): void {
  if (!memory.chat.isShared) return;
  const person = personIn(message);
  // Pending notices are dropped when the sender changes, because they may show the previous sender's checkpoints.
  if (memory.person !== undefined && memory.person !== person)
    [memory.notices, memory.context, memory.failure] = [[], undefined, undefined];
  memory.person = person;
}

/** Records the sender of a turn without an inbound message. Heartbeats have none, and the default is the operator. */
export function noteTurn(memory: Memory, context: RunContext): void {
  const { trigger, senderId, channel = OWN_CLIENTS } = context;
  if (trigger === 'heartbeat' || !memory.chat.isShared) return;
  if (trigger === 'user' && channel === OWN_CLIENTS) noteSender(memory, { Provider: channel });
  else if (!senderId) memory.person ??= OPERATOR;
  else if (memory.person === undefined || memory.person === OPERATOR)
    noteSender(memory, { Provider: channel, SenderId: senderId });
}
