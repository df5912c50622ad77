// Handles an incoming chat message before OpenClaw reads or writes the transcript for it. That is the last moment at
// which the chat can load another conversation.

import { publicModule, type CommandContext, type Hooks, type Inbound } from './api.js';
import { isBusy, type ChatState } from './chat-states.js';
import { showInClients } from './private-api.js';
import { commandIn, forChat } from './replies.js';
import { recordSender, WEB_CHAT } from './sender.js';
import type { Service } from './service.js';

const isChannelText = ({ Provider, CommandSource }: Inbound): boolean =>
  Provider !== WEB_CHAT && CommandSource !== 'native';

/**
 * Whether the hook for incoming messages must run this command itself. Registering `/session` with OpenClaw would hide its
 * built-in `/session`. `/checkpoint` is registered, but from a messaging channel it would run only after the current turn.
 */
function isRunHere(ctx: Inbound, text: string): boolean {
  return /^\/session\b/i.test(text) || (isChannelText(ctx) && /^\/checkpoint\b/i.test(text));
}

/**
 * Labels an incoming message as a command of this plugin or as ordinary text, for the handler that gets it next. Returns
 * undefined for a slash command that reaches no such handler, because the label would then stick to a later message.
 */
function classify(ctx: Inbound, text: string): ChatState['inbound'] {
  if (!text.startsWith('/')) return 'other';
  return commandIn(text) === undefined || isChannelText(ctx) ? undefined : 'command';
}

async function commandToRun(
  { chat }: ChatState,
  ...[{ ctx }, { cfg }]: Hooks['reply_dispatch']
): Promise<string | undefined> {
  const text = ctx.commandText?.trim() ?? '';
  const isOff = cfg.commands?.text === false && ctx.CommandSource !== 'native';
  if (!isRunHere(ctx, text) || isOff || ctx.CommandInterpretationSuppressed) return undefined;
  const commands = await publicModule(chat.openClaw, 'command-auth-native');
  const sender = { ctx, cfg, commandAuthorized: ctx.CommandAuthorized === true };
  if (!commands.resolveCommandAuthorization(sender).isAuthorizedSender) return undefined;
  return commandIn(commands.normalizeCommandBody(text, { botUsername: ctx.BotUsername }));
}

async function showNotices(
  { chat, notices }: ChatState,
  ...[{ ctx, suppressUserDelivery }, { dispatcher }]: Hooks['reply_dispatch']
): Promise<void> {
  if (notices.length === 0 || suppressUserDelivery) return;
  const text = forChat(`Anabranch: ${notices.join('\n')}`);
  const target = chat.target();
  const isShown =
    ctx.Provider === WEB_CHAT
      ? target && (await showInClients(chat.openClaw, target, text))
      : dispatcher.sendBlockReply({ text, isStatusNotice: true });
  if (isShown) notices.length = 0;
}

/** Handles `/checkpoint` as a command registered with OpenClaw, for the cases that the hook for incoming messages misses. */
export async function onCheckpoint(
  service: Service,
  state: ChatState,
  { args = '', channel, senderId, from }: CommandContext,
): Promise<string> {
  recordSender(state, { Provider: channel, SenderId: senderId, From: from });
  const { person } = state;
  if (state.inbound !== 'command') await service.refresh(state, { wantsNotice: false }, person);
  return service.command(state, commandIn(`/checkpoint ${args}`) ?? '', person);
}

export async function onInbound(
  service: Service,
  state: ChatState,
  ...args: Hooks['reply_dispatch']
): Promise<object | undefined> {
  const [{ ctx, isTailDispatch }, { dispatcher, recordProcessed, markIdle }] = args;
  if (isTailDispatch) return undefined;
  const typed = ctx.commandText?.trim() ?? '';
  const isCommand = typed.startsWith('/');
  recordSender(state, ctx);
  const { person } = state;
  state.inbound = classify(ctx, typed);
  state.hasRunCommand = false;
  // Stop a running turn that a restore has undone. Commands skip this check, so that `/stop` never waits for the store.
  if (!isCommand) await service.stopUndoneTurn(state);
  if (!isBusy(state)) {
    const wantsNotice = !isCommand && !state.wasReminded;
    const reply = await service.refresh(state, { wantsNotice }, person);
    // In a shared chat, keep the reminder of unfinished work out of the transcript, where the next sender would see it.
    if (state.chat.isShared) state.context = reply.context ?? state.context;
    else await service.addContext(state, reply);
    if (!isCommand) await showNotices(state, ...args);
  }

  const line = await commandToRun(state, ...args);
  if (line === undefined) return undefined;
  const text = forChat(await service.command(state, line, person));
  const queuedFinal = dispatcher.sendFinalReply({ text });
  recordProcessed('completed');
  markIdle('message_completed');
  return { handled: true, queuedFinal, counts: dispatcher.getQueuedCounts() };
}
