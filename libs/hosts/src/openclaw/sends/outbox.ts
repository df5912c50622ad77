// Tracks outgoing messages ("sends") until they are delivered. OpenClaw gives them no id, so its events are matched
// to a message by their chat and their text.

import { sendReport, within, type Ask } from './asking.js';
import type { EffectRef, Outcome, Payload } from './protocol.js';
import type { Origin } from './runs.js';

/** OpenClaw sends a message anyway if a hook takes 15 seconds, so these two timeouts must add up to less. */
const QUEUE_MS = 8000;
const CLAIM_MS = 5000;
const KEEP_MS = 600_000;

/** An outgoing message, as one of OpenClaw's events describes it. */
export interface Message {
  readonly sessionKey?: string | undefined;
  readonly channel?: string | undefined;
  readonly to?: string | undefined;
  readonly text: string;
}

export interface Send extends Message {
  readonly origin: Origin;
  readonly tool?: string;
  readonly toolCallId?: string | undefined;
  /** The store's record of this message as a side effect, once claimed. Unset for the reply to a command. */
  effect?: Promise<EffectRef | undefined>;
  /** Set once the message has passed OpenClaw's last hook before delivery. */
  isDispatched?: boolean;
  isReported?: boolean;
}

/** OpenClaw reports the same address sometimes with and sometimes without prefixes such as `telegram:`. */
const bareAddress = (to: string): string => to.replace(/^([a-z][\w-]*:)+/i, '');

export const isSameAddress = (one: Message, other: Message): boolean =>
  one.to !== undefined && other.to !== undefined && bareAddress(one.to) === bareAddress(other.to);

export const hasSameText = (one: Message, other: Message): boolean =>
  one.text.trim() === other.text.trim();

function mayMatch(send: Send, message: Message): boolean {
  if (send.channel !== undefined && send.channel !== message.channel) return false;
  // Match a message sent by a tool on its text alone, as the event may give a different address and session than the call.
  if (send.tool !== undefined && hasSameText(send, message)) return true;
  return send.origin.sessionKey === message.sessionKey || isSameAddress(send, message);
}

export class Outbox {
  private readonly sends = new Map<Send, number>();

  constructor(private readonly ask: Ask) {}

  add(send: Send): void {
    const now = Date.now();
    for (const [one, addedAt] of this.sends) if (now - addedAt > KEEP_MS) this.sends.delete(one);
    this.sends.set(send, now);
  }

  /** Finds the latest tracked message with this text or, as a channel may change the text, the latest in the same chat. */
  find(message: Message, test: (send: Send) => boolean | undefined): Send | undefined {
    const possible = [...this.sends.keys()].filter(
      (send) => !send.isReported && test(send) && mayMatch(send, message),
    );
    return possible.findLast((send) => hasSameText(send, message)) ?? possible.at(-1);
  }

  ofToolCall(toolCallId: string | undefined): Send | undefined {
    return [...this.sends.keys()].findLast((send) => send.tool && send.toolCallId === toolCallId);
  }

  /** Records an outgoing message as a side effect in the store, and claims it. Returns whether it may be sent. */
  async admit(send: Send): Promise<boolean> {
    const { origin, channel, to, tool } = send;
    if (origin.isStale) return false;
    const { sessionKey, fence, startedAt } = origin;
    const payload: Payload = { channel, to, tool };
    const ageMs = Date.now() - startedAt;
    const queuing = this.ask(sessionKey, { step: 'queue', payload, fence, ageMs });
    const claiming = queuing.then(async ({ effect }) => {
      if (!effect) return undefined;
      const { failed } = await this.ask(sessionKey, { step: 'claim', effect });
      return failed ? undefined : effect;
    });
    const queued = await within(QUEUE_MS, queuing);
    if (queued?.isStale) {
      origin.isStale = true;
      return false;
    }
    if (queued?.effect && !(await within(CLAIM_MS, claiming))) {
      const cancel = { step: 'cancel', effect: queued.effect } as const;
      void claiming.then(() => sendReport(this.ask, sessionKey, cancel));
      return false;
    }
    // If the store is down, the send goes out anyway, so that an outage does not silence the chat.
    origin.fence ??= queued?.fence;
    send.effect = claiming;
    this.add(send);
    return true;
  }

  report(send: Send, outcome: Outcome): void {
    if (send.isReported) return;
    send.isReported = true;
    void send.effect?.then((effect) => {
      if (effect) sendReport(this.ask, send.origin.sessionKey, { step: 'report', effect, outcome });
    });
  }
}
