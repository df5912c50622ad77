// Handles a turn's start and end. Turns of `openclaw agent`, heartbeats and scheduled jobs have no inbound message.

import type { Hooks } from './api.js';
import type { Memory } from './chat-states.js';
import { commandIn } from './replies.js';
import { noteTurn, OWN_CLIENTS } from './sender.js';
import type { Service } from './service.js';

/** Matches the timestamp that OpenClaw puts before a prompt. */
const TIME = /^\[\w{3} \d{4}-\d\d-\d\d [^\]]*\] /;

/** Whether the chat belongs to a sub-agent or to one run of a scheduled job. Nobody writes to such a chat later. */
export const isOneOff = ({ chat }: Memory): boolean =>
  /:subagent:|:cron:.*:run:/.test(chat.scope.sessionKey);

export async function beforeTurn(
  service: Service,
  memory: Memory,
  ...[{ cleanedBody }, { trigger, senderId, channel = OWN_CLIENTS }]: Hooks['before_agent_reply']
): Promise<object | undefined> {
  const { inbound } = memory;
  [memory.isRunning, memory.inbound, memory.hasRunCommand] = [false, undefined, false];
  if (isOneOff(memory)) return undefined;
  // Only the operator can start a turn that has no sender and comes from no channel.
  const isOperator = trigger === 'user' && !senderId && channel === OWN_CLIENTS;
  if (!inbound) noteTurn(memory, { trigger, senderId, channel });
  const { person } = memory;
  // A command in an inbound message reaches a turn only if OpenClaw has declined to run it, as when
  // text commands are turned off. It must then stay text for the model.
  const line =
    isOperator && inbound !== 'command' ? commandIn(cleanedBody.replace(TIME, '')) : undefined;

  if (!inbound || memory.failure === undefined) {
    const wantsNotice = trigger === 'user' && line === undefined && !memory.wasTold;
    const turnsSince = service.isGateway ? performance.timeOrigin : undefined;
    const isHeartbeat = trigger === 'heartbeat';
    const reply = await service.refresh(memory, { wantsNotice, turnsSince, isHeartbeat }, person);
    memory.hasOldModel = reply.load !== undefined;
    if (service.isGateway) memory.context = reply.context ?? memory.context;
    else await service.addContext(memory, reply);
  }
  if (line !== undefined)
    return { handled: true, reply: { text: await service.command(memory, line, person) } };
  memory.isRunning = true;
  return undefined;
}

function usedTokensIn({ messages }: Hooks['agent_end'][0]): number | undefined {
  const usage = messages.findLast(({ role }) => role === 'assistant')?.usage;
  return (usage as { totalTokens?: number } | undefined)?.totalTokens;
}

export function afterTurn(
  service: Service,
  memory: Memory,
  event: Hooks['agent_end'][0],
): Promise<void> {
  [memory.isRunning, memory.wasTold, memory.context] = [false, false, undefined];
  const fullness = { contextWindow: memory.contextWindow, usedTokens: usedTokensIn(event) };
  return service.save(memory, fullness, isOneOff(memory) || !service.isGateway);
}
