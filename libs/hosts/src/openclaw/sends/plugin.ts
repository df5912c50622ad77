// Makes OpenClaw's outgoing sends effects of their branch. This part runs in OpenClaw's process.

import type { SendHooks, SendsApi } from './api.js';
import { within } from './asking.js';
import { DeliveryQueue, type LoadQueue } from './delivery-queue.js';
import { Gate } from './gate.js';

/** Sends a request about a chat to the hook process, with more fields. */
export type SendRequest = (
  sessionKey: string,
  fields: object,
  timeoutMs: number,
) => Promise<object>;

/** The callers have shorter deadlines of their own, and still use an answer that comes after those. */
const ANSWER_MS = 120_000;
const FENCE_MS = 5000;

const SENDING_TOOLS = ['message', 'conversations_send', 'conversations_turn', 'sessions_send'];

/** What OpenClaw names as the source of a run that announces a sub-agent's result. */
const ANNOUNCING_TOOLS = ['subagent_announce', 'subagent_settle'];

/** Running after every other plugin's handler leaves the least time between the check and the send. */
const LAST = { priority: -1_000_000 };

const GATE = Symbol.for('anabranch.sends');
const shared = globalThis as { [GATE]?: Gate };

const REASON = 'Anabranch stopped this send: its conversation was restored, or its claim failed.';

/**
 * OpenClaw loads several copies of a plugin's modules in one process, and a run and its reply reach
 * different copies. So they share one gate, which uses the first copy's way to the hook process.
 */
function sharedGate(send: SendRequest): Gate {
  return (shared[GATE] ??= new Gate((sessionKey, question) =>
    send(sessionKey, { send: question }, ANSWER_MS).catch(() => ({ failed: true })),
  ));
}

/** For a turn that is about to be stopped. OpenClaw would tell the chat that the turn has failed. */
export const silenceTurn = (sessionKey: string): void => shared[GATE]?.runs.silence(sessionKey);

/** Whether a restore has undone the chat's running turn. False if the store does not say so in time. */
export async function isTurnUndone(sessionKey: string, waitMs: number): Promise<boolean> {
  const runs = shared[GATE]?.runs;
  return runs !== undefined && (await within(waitMs, runs.isRunningStale(sessionKey))) === true;
}

export function registerSends(api: SendsApi, send: SendRequest, loadQueue: LoadQueue): void {
  const gate = sharedGate(send);

  async function begin(...[, context]: SendHooks['llm_input']): Promise<void> {
    const {
      runId,
      sessionKey,
      inputProvenance: { sourceTool = '', sourceSessionKey } = {},
    } = context;
    const subagent = ANNOUNCING_TOOLS.includes(sourceTool) ? sourceSessionKey : undefined;
    if (runId && sessionKey) await within(FENCE_MS, gate.runs.begin(runId, sessionKey, subagent));
  }

  /** An error of ours must not block a tool call, which is what OpenClaw would do with it. */
  async function unless(mayGo: Promise<boolean>, refusal: object): Promise<object | undefined> {
    if (await mayGo.catch(() => true)) return undefined;
    api.logger.info(REASON);
    return refusal;
  }

  api.on('before_prompt_build', begin, LAST);
  // The user's configuration can deny plugins the hook above.
  api.on('llm_input', begin);
  api.on('llm_output', ({ assistantTexts }, { runId = '' }) =>
    gate.runs.end(runId, assistantTexts.at(-1)),
  );
  api.on('subagent_spawned', ({ runId, childSessionKey }, { requesterSessionKey = '' }) =>
    gate.runs.spawned(runId, childSessionKey, requesterSessionKey),
  );

  const cancel = { cancel: true, cancelReason: REASON };
  api.on('reply_payload_sending', (...args) => unless(gate.mayReply(...args), cancel), LAST);
  api.on('message_sending', (...args) => unless(gate.maySend(...args), cancel), LAST);
  api.on('message_sent', (...args) => gate.sent(...args));

  const block = { block: true, blockReason: `${REASON} Do not send it again.` };
  const tools = { ...LAST, matcher: SENDING_TOOLS };
  api.on('before_tool_call', (...args) => unless(gate.mayCall(...args), block), tools);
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
