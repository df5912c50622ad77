// Connects the plugin to OpenClaw's hooks. OpenClaw calls `register` several times in one process.

import { registerSends, type SendRequest } from '../sends/plugin.js';
import type { Api, ChatContext, CommandContext, ImportSdk } from './api.js';
import { Chat } from './chat.js';
import type { ChatState } from './chat-states.js';
import { onCheckpoint, onInbound } from './inbound.js';
import { checkVersion, loadQueue } from './private-api.js';
import { textIn } from './protocol.js';
import { commandIn, forChat } from './replies.js';
import { Service } from './service.js';
import { TOOL_NAMES, toolsFor } from './tools.js';
import { afterTurn, beforeTurn, isOneOff } from './turns.js';

/** Matches the chats that are never stored: incognito chats, and OpenClaw's temporary internal conversations. */
const NOT_STORED = /:incognito-|:internal-session-effects:|^temp:/;

const isStored = ({ sessionKey }: ChatContext): boolean =>
  !!sessionKey && !NOT_STORED.test(sessionKey);

// The service is global, because OpenClaw loads several copies of this module and spreads a turn's hooks over them.
const SERVICE = Symbol.for('anabranch.service');
const shared = globalThis as { [SERVICE]?: Service };

function registerCommand(api: Api, run: (context: CommandContext) => Promise<string>): void {
  api.registerCommand({
    name: 'checkpoint',
    description: 'Save, list and restore checkpoints of this conversation',
    acceptsArgs: true,
    requireAuth: true,
    handler: async (context) => ({ text: forChat(await run(context)) }),
  });
}

export function register(api: Api, hook: readonly string[], importSdk: ImportSdk): void {
  const { isUsable, warning = '' } = checkVersion(api.runtime.version);
  if (!isUsable) {
    api.logger.error(warning);
    registerCommand(api, () => Promise.resolve(warning));
    return;
  }
  if (warning && !shared[SERVICE]) api.logger.warn(warning);
  const service = (shared[SERVICE] ??= new Service(hook));

  const stateOf = (context: ChatContext): ChatState =>
    service.stateOf(new Chat({ api, importSdk }, context));

  /** Runs `work` with the chat's state, unless the chat is never stored. If it throws, OpenClaw logs the error. */
  function inChat<T>(context: ChatContext, work: (state: ChatState) => T): T | undefined {
    return isStored(context) ? work(stateOf(context)) : undefined;
  }

  api.registerService({
    id: 'anabranch',
    start: () => service.start(),
    stop: () => service.stop(),
  });

  registerCommand(api, async (context) => {
    const answer = inChat(context, (state) => onCheckpoint(service, state, context));
    return (await answer) ?? 'This chat is not saved, so it has no checkpoints.';
  });

  api.registerTool(
    (context) => (isStored(context) ? toolsFor(service, context, () => stateOf(context)) : null),
    { names: TOOL_NAMES },
  );

  api.on('reply_dispatch', (event, context) =>
    inChat({ sessionKey: event.sessionKey, agentId: event.ctx.AgentId }, (state) =>
      onInbound(service, state, event, context),
    ),
  );
  api.on('before_agent_reply', (event, context) =>
    inChat(context, (state) => beforeTurn(service, state, event, context)),
  );
  api.on('before_model_resolve', (_, context) =>
    inChat(context, async (state) => {
      if (!state.hasOldModel) return undefined;
      state.hasOldModel = false;
      const { provider, model } = await state.chat.model();
      return { providerOverride: provider, modelOverride: model };
    }),
  );
  api.on('before_prompt_build', (_, context) =>
    inChat(context, (state) => state.context && { prependContext: state.context }),
  );
  api.on('before_message_write', ({ message }, context) => {
    if (message.role !== 'user' || commandIn(textIn(message)) === undefined) return undefined;
    const hasRun = inChat(context, (state) => state.hasRunCommand);
    return hasRun ? { message: { ...message, excludeFromContext: true } } : undefined;
  });
  api.on('model_call_started', ({ contextTokenBudget }, context) => {
    inChat(context, (state) => {
      // Mark the turn as running again, because OpenClaw reports a turn as ended before it retries that turn.
      [state.isRunning, state.contextWindow] = [true, contextTokenBudget];
    });
  });
  api.on('agent_end', (event, context) =>
    inChat(context, (state) => afterTurn(service, state, event)),
  );
  // OpenClaw waits for these two hooks, so their handlers do not wait for the store.
  api.on('after_compaction', (_, context) => void inChat(context, (one) => service.save(one)));
  api.on('session_end', ({ reason }, context) => {
    if (reason === 'shutdown' || reason === 'restart') return;
    void inChat(context, async (state) => {
      state.wasReminded = false;
      // OpenClaw deletes a sub-agent's chat only to tidy up, so that deletion is not recorded in its session.
      if (reason !== 'deleted' || isOneOff(state)) return service.save(state);
      const request = await state.chat.request({ deletedAt: Date.now() }).catch(() => ({}));
      return service.save(state, request, true);
    });
  });

  const send: SendRequest = async (sessionKey, fields, timeoutMs) =>
    (await inChat({ sessionKey }, (state) => service.send(state, fields, timeoutMs))) ?? {};
  registerSends(api, send, () => loadQueue({ api, importSdk }));
}
