// Blocks outgoing messages from agent runs that a restore has undone. A message is checked first in a hook that knows
// which run wrote it, and again in `message_sending`, OpenClaw's last hook before delivery.

import type { SendHooks } from './api.js';
import { within, type Ask } from './asking.js';
import { hasSameText, Outbox, type Message, type Send } from './outbox.js';
import { Retries } from './retries.js';
import { Runs, type Origin } from './runs.js';

const CHECK_MS = 5000;

/** OpenClaw's web chat reports no deliveries, so a message to it counts as delivered at once. */
const WEB_CHAT = 'webchat';

/** Matches the read-only actions of the `message` tool. */
const READ_ONLY =
  /^(read|search|reactions|permissions|list-pins|download-file|voice-status|.+-(list|info|search))$/;

const textIn = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

const startingNow = (sessionKey: string): Origin => ({ sessionKey, startedAt: Date.now() });

/** Decides whether outgoing messages may be sent. Each `may…` method returns true to allow one. */
export class Gate {
  readonly runs: Runs;
  readonly retries: Retries;
  private readonly outbox: Outbox;

  constructor(ask: Ask) {
    this.runs = new Runs(ask);
    this.outbox = new Outbox(ask);
    this.retries = new Retries(ask, this.outbox);
  }

  async mayReply(...[event, context]: SendHooks['reply_payload_sending']): Promise<boolean> {
    const sessionKey = event.sessionKey ?? context.sessionKey;
    const { channelId: channel, conversationId: to } = context;
    const message = { channel, to, text: event.payload.text ?? '' };
    const run = this.runs.withId(event.runId ?? context.runId);
    if (sessionKey === undefined) return !run || this.admit({ ...message, origin: run });
    const origin = run ?? this.runs.findByReply(sessionKey, message.text);
    if (origin) return this.admit({ ...message, origin });
    // A reply that no agent run wrote answers a command. It may have been a restore, so recheck the unsent messages.
    this.outbox.add({ ...message, origin: startingNow(sessionKey) });
    await within(CHECK_MS, Promise.all([this.runs.checkLast(sessionKey), this.retries.poll()]));
    return true;
  }

  async mayCall(...[call, { runId, sessionKey }]: SendHooks['before_tool_call']): Promise<boolean> {
    const { toolName: tool, toolCallId, params } = call;
    if (sessionKey === undefined || READ_ONLY.test(textIn(params.action) ?? '')) return true;
    return this.outbox.admit({
      origin: this.runs.withId(runId) ?? startingNow(sessionKey),
      channel: textIn(params.channel),
      to: textIn(params.target) ?? textIn(params.to),
      text: textIn(params.message) ?? '',
      tool,
      toolCallId,
    });
  }

  async maySend(...[{ to, content }, context]: SendHooks['message_sending']): Promise<boolean> {
    const { sessionKey, channelId: channel } = context;
    const message = { sessionKey, channel, to, text: content };
    try {
      const send = this.outbox.find(message, (one) => !one.isDispatched);
      if (send) return await this.dispatch(send, message);
      if (sessionKey === undefined) return true;
      const origin = this.runs.findByReply(sessionKey, content) ?? startingNow(sessionKey);
      return await this.admit({ ...message, origin, isDispatched: true });
    } finally {
      this.retries.watch();
    }
  }

  sent(...[event, { sessionKey, channelId: channel }]: SendHooks['message_sent']): void {
    const message = { sessionKey, channel, to: event.to, text: event.content };
    const outcome = { failed: !event.success, messageId: event.messageId };
    const send = this.outbox.find(message, () => true);
    const isThatSend = send !== undefined && hasSameText(send, message);
    if (!isThatSend && this.retries.recordOutcome(message, outcome)) return;
    if (send) this.outbox.report(send, outcome);
  }

  async called({ toolCallId, error }: SendHooks['after_tool_call'][0]): Promise<void> {
    const send = this.outbox.ofToolCall(toolCallId);
    if (!send || send.isReported) return;
    // The tool also returns when its message has only been put in the queue for a retry.
    await this.retries.poll();
    this.outbox.report(send, { failed: error !== undefined });
  }

  private async admit(send: Send): Promise<boolean> {
    const isAdmitted = await this.outbox.admit(send);
    if (isAdmitted && send.channel === WEB_CHAT && send.isDispatched)
      this.outbox.report(send, { failed: false });
    return isAdmitted;
  }

  /** Checks again, just before delivery, that no restore has undone the message. Returns whether it may be sent. */
  private async dispatch(send: Send, message: Message): Promise<boolean> {
    send.isDispatched = true;
    // Block the message only if its text matches the tracked one. A match by chat alone could be a different message.
    const isCertain = send.effect !== undefined && hasSameText(send, message);
    const isStale = isCertain && (await within(CHECK_MS, this.runs.isStale(send.origin))) === true;
    if (isStale || message.channel === WEB_CHAT) this.outbox.report(send, { failed: isStale });
    return !isStale;
  }
}
