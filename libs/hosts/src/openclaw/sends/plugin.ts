// Registers the hooks that record OpenClaw's outgoing messages as side effects. This file runs in OpenClaw's process.

import type { SendHooks, SendsApi } from './api.js';
import { within } from './asking.js';
import { DeliveryQueue, type LoadQueue } from './delivery-queue.js';
import { Gate } from './gate.js';

/** Sends a request about a chat to the hook process, with `fields` added to it. */
export type SendRequest = (
  sessionKey: string,
  fields: object,
  timeoutMs: number,
) => Promise<object>;

/** How long to wait for the hook process. It is long because callers have shorter timeouts, and still use a late answer. */
const ANSWER_MS = 120_000;
const FENCE_MS = 5000;

const SENDING_TOOLS = ['message', 'conversations_send', 'conversations_turn', 'sessions_send'];

/** The `sourceTool` values of a run that announces a sub-agent's result. */
const ANNOUNCING_TOOLS = ['subagent_announce', 'subagent_settle'];

/** Runs our handler after every other plugin's, which leaves the least time between our check and a message's delivery. */
const LAST = { priority: -1_000_000 };

const GATE = Symbol.for('anabranch.sends');
const shared = globalThis as { [GATE]?: Gate };

const REASON = 'Anabranch stopped this send: its conversation was restored, or its claim failed.';

/**
 * Returns the process-wide `Gate`, which decides whether outgoing messages may be sent. It is a global because
 * OpenClaw loads several copies of this module, and the hooks of one agent run can reach different copies.
 */
function sharedGate(send: SendRequest): Gate {
  return (shared[GATE] ??= new Gate((sessionKey, question) =>
    send(sessionKey, { send: question }, ANSWER_MS).catch(() => ({ failed: true })),
  ));
}

/** Blocks the outgoing messages of a turn that is about to be stopped, or OpenClaw would post an error to the chat. */
export const silenceTurn = (sessionKey: string): void => shared[GATE]?.runs.silence(sessionKey);

/** Whether a restore has undone the chat's running turn. Returns false if the store does not answer in time. */
export async function isTurnUndone(sessionKey: string, waitMs: number): Promise<boolean> {
  const runs = shared[GATE]?.runs;
  return runs !== undefined && (await within(waitMs, runs.isRunningStale(sessionKey))) === true;
}

export function registerSends(api: SendsApi, send: SendRequest, loadQueue: LoadQueue): void {
  const gate = sharedGate(send);

  async function begin(...[, context]: SendHooks['llm_input']): Promise<void> {
    const { runId, sessionKey, inputProvenance = {} } = context;
    const { sourceTool = '', sourceSessionKey } = inputProvenance;
    const subagent = ANNOUNCING_TOOLS.includes(sourceTool) ? sourceSessionKey : undefined;
    if (runId && sessionKey) await within(FENCE_MS, gate.runs.begin(runId, sessionKey, subagent));
  }

  /** Returns `refusal` if the message must not be sent. A failed check allows it, as a thrown error would block the call. */
  async function refuseUnless(mayGo: Promise<boolean>, refusal: object): Promise<unknown> {
    if (await mayGo.catch(() => true)) return undefined;
    api.logger.info(REASON);
    return refusal;
  }

  api.on('before_prompt_build', begin, LAST);
  // Also detect a run's start here, because the user's configuration can deny plugins `before_prompt_build`.
  api.on('llm_input', begin);
  api.on('llm_output', ({ assistantTexts }, { runId = '' }) =>
    gate.runs.end(runId, assistantTexts.at(-1)),
  );
  api.on('subagent_spawned', ({ runId, childSessionKey }, { requesterSessionKey = '' }) =>
    gate.runs.spawned(runId, childSessionKey, requesterSessionKey),
  );

  const cancel = { cancel: true, cancelReason: REASON };
  api.on('reply_payload_sending', (...args) => refuseUnless(gate.mayReply(...args), cancel), LAST);
  api.on('message_sending', (...args) => refuseUnless(gate.maySend(...args), cancel), LAST);
  api.on('message_sent', (...args) => gate.sent(...args));

  const block = { block: true, blockReason: `${REASON} Do not send it again.` };
  const tools = { ...LAST, matcher: SENDING_TOOLS };
  api.on('before_tool_call', (...args) => refuseUnless(gate.mayCall(...args), block), tools);
  api.on('after_tool_call', (call) => gate.called(call), tools);

  let hasWarned = false;
  function warn(error: unknown): void {
    // A Gateway that is shutting down refuses access to its queue, and retries nothing itself.
    if (hasWarned || (error instanceof Error && error.name === 'GatewayDrainingError')) return;
    hasWarned = true;
    api.logger.warn(`Anabranch cannot stop sends that wait for a retry: ${String(error)}`);
  }
  api.registerService({
    id: 'anabranch-sends',
    start: () => gate.retries.start(new DeliveryQueue(api.config, loadQueue), warn),
    stop: () => gate.retries.stop(),
  });
}
