// Tracks who is writing in the agent's main chat, which several people may share.

import type { Inbound, RunContext, ToolContext } from './api.js';
import { hashOf } from './chat.js';
import type { ChatState } from './chat-states.js';
import { OPERATOR } from './protocol.js';

export const WEB_CHAT = 'webchat';

function personIn({ Provider, ChatType, SenderId, From }: Inbound): string | undefined {
  if (Provider === WEB_CHAT) return OPERATOR;
  const who = (ChatType ?? 'direct') === 'direct' ? (SenderId ?? From) : From;
  return who && hashOf(`${Provider ?? ''} ${who}`);
}

export function recordSender(state: ChatState, message: Inbound): void {
  if (!state.chat.isShared) return;
  const person = personIn(message);
  // Pending notices are dropped when the sender changes, because they may show the previous sender's checkpoints.
  if (state.person !== undefined && state.person !== person)
    [state.notices, state.context, state.failure] = [[], undefined, undefined];
  state.person = person;
}

/** In a shared chat, returns who the running turn answers. Someone else may have written since, and be waiting for a turn. */
export function senderOfTurn(state: ChatState, context: ToolContext): string | undefined {
  const { messageChannel: Provider = WEB_CHAT, requesterSenderId: SenderId } = context;
  const isFromChannel = state.chat.isShared && Provider !== WEB_CHAT && SenderId !== undefined;
  return isFromChannel ? personIn({ Provider, SenderId }) : state.person;
}

// In a shared chat, records who started a turn that no incoming message caused, by default OpenClaw's operator.
// A heartbeat (a periodic check-in that OpenClaw starts itself) has no sender, and is skipped.
export function recordTurnSender(state: ChatState, context: RunContext): void {
  const { trigger, senderId, channel = WEB_CHAT } = context;
  if (trigger === 'heartbeat' || !state.chat.isShared) return;
  if (trigger === 'user' && channel === WEB_CHAT) recordSender(state, { Provider: channel });
  else if (!senderId) state.person ??= OPERATOR;
  else if (state.person === undefined || state.person === OPERATOR)
    recordSender(state, { Provider: channel, SenderId: senderId });
}
