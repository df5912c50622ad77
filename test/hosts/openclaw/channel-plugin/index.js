// A channel plugin of OpenClaw for the stand-in chat service in ../channel.ts. Like the channels
// that come with OpenClaw, it sends its replies through OpenClaw's durable delivery queue.

import { randomUUID } from 'node:crypto';
import {
  buildChannelInboundEventContext,
  dispatchChannelInboundTurn,
  resolveChannelInboundRouteEnvelope,
} from 'openclaw/plugin-sdk/channel-inbound';
import { createChannelMessageAdapterFromOutbound } from 'openclaw/plugin-sdk/channel-outbound';
import { drainPendingDeliveries } from 'openclaw/plugin-sdk/delivery-queue-runtime';
import { PlatformMessageNotDispatchedError } from 'openclaw/plugin-sdk/error-runtime';

const channel = 'standin';

const post = (cfg, path, body, signal) =>
  fetch(cfg.channels[channel].url + path, { method: 'POST', body: JSON.stringify(body), signal });

async function sendText({ cfg, to, text }) {
  const response = await post(cfg, '/send', { to, text });
  if (response.ok) return { channel, messageId: await response.text() };
  const retryable = response.status === 503;
  throw new PlatformMessageNotDispatchedError('The service has not taken it.', { retryable });
}

async function receive(cfg, accountId, { from, text, isAuthorized }) {
  const peer = { kind: 'direct', id: from };
  const { route } = resolveChannelInboundRouteEnvelope({ cfg, channel, accountId, peer });
  const { agentId, sessionKey } = route;
  const ctxPayload = await buildChannelInboundEventContext({
    channel,
    accountId,
    messageId: randomUUID(),
    from,
    sender: { id: from },
    conversation: { kind: 'direct', id: from, routePeer: peer },
    route: { agentId, accountId, routeSessionKey: sessionKey, dispatchSessionKey: sessionKey },
    reply: { to: from, originatingTo: from },
    message: { body: text, bodyForAgent: text, rawBody: text, commandBody: text },
    access: { commands: { authorized: isAuthorized } },
  });
  await dispatchChannelInboundTurn({
    cfg,
    channel,
    accountId,
    route: { agentId, sessionKey },
    ctxPayload,
    delivery: {
      durable: { to: from },
      observeMessageSent: true,
      deliver: (payload) => sendText({ cfg, to: from, text: payload.text }),
    },
  });
}

/** Retries what waits in the queue, without the usual pause. */
const reconnect = (cfg) =>
  drainPendingDeliveries({
    drainKey: channel,
    logLabel: channel,
    cfg,
    log: console,
    selectEntry: () => ({ match: true, bypassBackoff: true }),
  });

async function startAccount({ cfg, accountId, abortSignal }) {
  while (!abortSignal.aborted) {
    const response = await post(cfg, '/next', {}, abortSignal).catch(() => undefined);
    if (!response) return;
    const message = await response.json();
    // A command must be able to arrive while a run is going on.
    void (message.isReconnect ? reconnect(cfg) : receive(cfg, accountId, message))
      .catch((error) => console.error(error))
      .then(() => post(cfg, '/handled', { id: message.id }))
      .catch(() => undefined);
  }
}

const outbound = { deliveryMode: 'direct', sendText };
const capabilities = { text: true, replyTo: true, messageSendingHooks: true };

const plugin = {
  id: channel,
  meta: { id: channel, label: 'Stand-in', selectionLabel: 'Stand-in', docsPath: '/', blurb: '' },
  capabilities: { chatTypes: ['direct'] },
  config: {
    listAccountIds: () => ['default'],
    resolveAccount: () => ({ accountId: 'default', enabled: true, configured: true }),
  },
  messaging: { targetResolver: { looksLikeId: () => true }, inferTargetChatType: () => 'direct' },
  outbound,
  message: createChannelMessageAdapterFromOutbound({ id: channel, outbound, capabilities }),
  gateway: { startAccount },
};

export default {
  id: channel,
  register(api) {
    api.registerChannel({ plugin });
    // Stands for any plugin that takes its time over a send, such as a moderator.
    api.on(
      'message_sending',
      async ({ content }) => {
        await post(api.config, '/review', { text: content });
      },
      { timeoutMs: 300_000 },
    );
  },
};
