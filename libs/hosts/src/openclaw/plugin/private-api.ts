// Every use of OpenClaw's private modules is in this file. Check it against each new version of OpenClaw.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LoadQueue, QueueModule } from '../sends/delivery-queue.js';
import { publicModule, type Config, type OpenClaw, type Scope } from './api.js';
import type { Entry } from './protocol.js';

const TESTED_VERSION = '2026.9.6';
const INDEX_WAIT_MS = 30_000;

export type Target = Scope & { readonly sessionId: string };

export interface AllowedCommand {
  readonly pattern: string;
  readonly argPattern?: string;
  readonly source?: string;
}

interface ExecApprovals {
  agents?: Record<string, { allowlist?: AllowedCommand[] } | undefined>;
}

interface SessionManager {
  getEntries(): Entry[];
  branch(id: string): void;
  appendEntry(entry: Entry): unknown;
  appendCustomMessageEntry(type: string, content: string, isDisplayed: boolean): string;
}

interface PrivateModules {
  'agent-sessions': { SessionManager: { openAsync(target: Target): Promise<SessionManager> } };
  'session-transcript-runtime': {
    readSessionTranscriptVisibleMessageDelta(query: Target & { maxMessages: 1 }): Promise<{
      kind: string;
    }>;
    appendAssistantMirrorMessageByIdentity(
      message: Target & { text: string; idempotencyKey: string },
    ): Promise<{ ok: boolean }>;
  };
  'delivery-queue-runtime': QueueModule;
  'exec-approvals-runtime': { loadExecApprovals(): ExecApprovals };
  'infra-runtime': { saveExecApprovals(approvals: ExecApprovals): void };
  'simple-completion-runtime': {
    prepareSimpleCompletionModelForAgent(
      choice: object,
    ): Promise<{ error?: string; model?: object; auth?: object }>;
    completeWithPreparedSimpleCompletionModel(
      request: object,
    ): Promise<{ stopReason: string; errorMessage?: string }>;
    extractAssistantText(reply: object): string;
  };
}

const privateModule = <Name extends keyof PrivateModules>(
  { importSdk }: OpenClaw,
  name: Name,
): Promise<PrivateModules[Name]> => importSdk(name) as Promise<PrivateModules[Name]>;

/** Compares OpenClaw's version with the tested one. An older one is unusable, and a newer one gets a warning. */
export function checkVersion(version: string): { isUsable: boolean; warning?: string } {
  const release = /^\d+\.\d+\.\d+/.exec(version)?.[0] ?? version;
  const order = release.localeCompare(TESTED_VERSION, 'en', { numeric: true });
  if (order === 0) return { isUsable: true };
  const warning =
    order < 0
      ? `Anabranch needs OpenClaw ${TESTED_VERSION} or later, and this is ${version}. Nothing is saved until you update OpenClaw.`
      : `Anabranch was tested with OpenClaw ${TESTED_VERSION}, and this is ${version}. If a command fails, update Anabranch.`;
  return { isUsable: order > 0, warning };
}

async function managerOf(openClaw: OpenClaw, target: Target): Promise<SessionManager> {
  return (await privateModule(openClaw, 'agent-sessions')).SessionManager.openAsync(target);
}

/** Passes the transcript's entries to `plan`, and appends the entries that it returns. The chat goes on from the last. */
export async function extendTranscript(
  openClaw: OpenClaw,
  target: Target,
  plan: (present: readonly Entry[]) => readonly Entry[],
): Promise<void> {
  const manager = await managerOf(openClaw, target);
  for (const entry of plan(manager.getEntries())) {
    if (entry.parentId) manager.branch(entry.parentId);
    manager.appendEntry(entry);
    // Each append blocks the Gateway's event loop, so other chats get a chance to run in between.
    await sleep(0);
  }
  // OpenClaw indexes a new branch in the background, and can start no turn on it until then.
  const transcripts = await privateModule(openClaw, 'session-transcript-runtime');
  const query = { ...target, maxMessages: 1 } as const;
  for (const deadline = Date.now() + INDEX_WAIT_MS; Date.now() < deadline;) {
    const { kind } = await transcripts.readSessionTranscriptVisibleMessageDelta(query);
    if (kind !== 'unavailable') return;
    await sleep(50);
  }
}

/** Adds a message that the model gets, and the user does not see. */
export async function tellModel(openClaw: OpenClaw, target: Target, text: string): Promise<void> {
  (await managerOf(openClaw, target)).appendCustomMessageEntry('anabranch', text, false);
}

/** Adds a message that OpenClaw's own clients show, and the model does not get. */
export async function showInClients(
  openClaw: OpenClaw,
  target: Target,
  text: string,
): Promise<boolean> {
  const transcripts = await privateModule(openClaw, 'session-transcript-runtime');
  const message = { ...target, text, idempotencyKey: randomUUID() };
  return (await transcripts.appendAssistantMirrorMessageByIdentity(message)).ok;
}

export async function allowedCommands(
  openClaw: OpenClaw,
  agentId: string,
): Promise<readonly AllowedCommand[]> {
  const approvals = await privateModule(openClaw, 'exec-approvals-runtime');
  return approvals.loadExecApprovals().agents?.[agentId]?.allowlist ?? [];
}

export async function disallowCommands(
  openClaw: OpenClaw,
  agentId: string,
  isWithdrawn: (command: AllowedCommand) => boolean,
): Promise<void> {
  const reader = await privateModule(openClaw, 'exec-approvals-runtime');
  const writer = await privateModule(openClaw, 'infra-runtime');
  const approvals = reader.loadExecApprovals();
  const agent = approvals.agents?.[agentId];
  if (!agent?.allowlist) return;
  agent.allowlist = agent.allowlist.filter((command) => !isWithdrawn(command));
  writer.saveExecApprovals(approvals);
}

/** Runs a prompt on the chosen model. The public `llm.complete` would always use the agent's default model. */
export async function complete(
  openClaw: OpenClaw,
  choice: { cfg: Config; agentId: string; modelRef: string; preferredProfile?: string },
  prompt: string,
): Promise<string> {
  const models = await privateModule(openClaw, 'simple-completion-runtime');
  const { error, model, auth } = await models.prepareSimpleCompletionModelForAgent(choice);
  if (error !== undefined) throw new Error(error);
  const context = { messages: [{ role: 'user', content: prompt, timestamp: Date.now() }] };
  const request = { model, auth, cfg: choice.cfg, context };
  const reply = await models.completeWithPreparedSimpleCompletionModel(request);
  if (reply.stopReason === 'error') throw new Error(reply.errorMessage);
  return models.extractAssistantText(reply);
}

/** Imports OpenClaw's functions for listing and cancelling the outgoing messages that are waiting for a retry. */
export const loadQueue = async (openClaw: OpenClaw): ReturnType<LoadQueue> => ({
  ...(await privateModule(openClaw, 'delivery-queue-runtime')),
  ...(await publicModule(openClaw, 'error-runtime')),
});
