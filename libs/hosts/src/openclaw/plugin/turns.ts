// Handles the start and end of a turn, including turns that no chat message caused, such as scheduled ones.

import type { Hooks } from './api.js';
import type { ChatState } from './chat-states.js';
import { commandIn } from './replies.js';
import { recordTurnSender, WEB_CHAT } from './sender.js';
import type { Service } from './service.js';

/** Matches the timestamp that OpenClaw puts before a prompt. */
const TIMESTAMP = /^\[\w{3} \d{4}-\d\d-\d\d [^\]]*\] /;

/** Whether the chat belongs to a sub-agent or to one run of a scheduled job. Nobody writes to such a chat later. */
export const isOneOff = ({ chat }: ChatState): boolean =>
  /:subagent:|:cron:.*:run:/.test(chat.scope.sessionKey);

export async function beforeTurn(
  service: Service,
  state: ChatState,
  ...[{ cleanedBody }, { trigger, senderId, channel = WEB_CHAT }]: Hooks['before_agent_reply']
): Promise<object | undefined> {
  const { inbound } = state;
  [state.isRunning, state.inbound, state.hasRunCommand] = [false, undefined, false];
  if (isOneOff(state)) return undefined;
  // Only the operator can start a turn that has no sender and comes from no channel.
  const isOperator = trigger === 'user' && !senderId && channel === WEB_CHAT;
  if (!inbound) recordTurnSender(state, { trigger, senderId, channel });
  const { person } = state;
  // Run a command in the prompt only for the operator, and not if it came as a chat message: OpenClaw has then
  // already declined to run it (for example, text commands are off), so it must stay plain text for the model.
  const line =
    isOperator && inbound !== 'command' ? commandIn(cleanedBody.replace(TIMESTAMP, '')) : undefined;

  if (!inbound || state.failure === undefined) {
    const wantsNotice = trigger === 'user' && line === undefined && !state.wasReminded;
    const turnsSince = service.isGateway ? performance.timeOrigin : undefined;
    const isHeartbeat = trigger === 'heartbeat';
    const reply = await service.refresh(state, { wantsNotice, turnsSince, isHeartbeat }, person);
    state.hasOldModel = reply.load !== undefined;
    if (service.isGateway) state.context = reply.context ?? state.context;
    else await service.addContext(state, reply);
  }
  if (line !== undefined)
    return { handled: true, reply: { text: await service.command(state, line, person) } };
  state.isRunning = true;
  return undefined;
}

function usedTokensIn({ messages }: Hooks['agent_end'][0]): number | undefined {
  const usage = messages.findLast(({ role }) => role === 'assistant')?.usage;
  return (usage as { totalTokens?: number } | undefined)?.totalTokens;
}

export function afterTurn(
  service: Service,
  state: ChatState,
  event: Hooks['agent_end'][0],
): Promise<void> {
  [state.isRunning, state.wasReminded, state.context] = [false, false, undefined];
  const fullness = { contextWindow: state.contextWindow, usedTokens: usedTokensIn(event) };
  return service.save(state, fullness, isOneOff(state) || !service.isGateway);
}
