// One OpenClaw chat: builds the requests about it for the hook process, and loads conversations into it.

import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Request } from '../../kit/protocol.js';
import type { Details } from '../details.js';
import { silenceTurn } from '../sends/plugin.js';
import {
  publicModule,
  type ChatContext,
  type Config,
  type ModelRef,
  type OpenClaw,
  type Scope,
  type SessionEntry,
} from './api.js';
import { approvalsOf, commandName, withdraw } from './approvals.js';
import { entriesToAppend } from './plan.js';
import {
  allowedCommands,
  complete,
  disallowCommands,
  extendTranscript,
  type Target,
} from './private-api.js';
import { STORE_ID_FILE, type Load } from './protocol.js';

/** The fields of a `SessionEntry` that describe the old context. A load clears them, as OpenClaw's rewind does. */
const CONTEXT_FIELDS = [
  'inputTokens',
  'outputTokens',
  'cacheRead',
  'cacheWrite',
  'totalTokens',
  'totalTokensFresh',
  'totalTokensVersion',
  'contextBudgetStatus',
  'memoryFlush',
  'cliSessionBindings',
  'cliSessionIds',
  'claudeCliSessionId',
];

export const hashOf = (text: string): string =>
  createHash('sha256').update(text).digest('hex').slice(0, 24);

function storeIdIn(file: string): string {
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, randomUUID(), { flag: 'wx', mode: 0o600, flush: true });
  }
  return readFileSync(file, 'utf8');
}

export class Chat {
  readonly scope: Scope;
  private readonly config: Config;

  constructor(
    readonly openClaw: OpenClaw,
    { sessionKey = '', agentId = 'main' }: ChatContext,
  ) {
    const { config, agent } = openClaw.api.runtime;
    const owner = { agentId: /^agent:([^:]+):/.exec(sessionKey)?.[1] ?? agentId };
    this.config = config.current();
    const storePath = agent.session.resolveStorePath(this.config.session?.store, owner);
    this.scope = { ...owner, sessionKey, storePath };
  }

  /** Whether this is the agent's main chat or one of its threads, which by default get everyone's direct messages. */
  get isShared(): boolean {
    const name = this.scope.sessionKey.replace(/^agent:[^:]+:|:(thread|topic):.*$/g, '');
    return ['main', 'global', this.config.session?.mainKey?.trim().toLowerCase()].includes(name);
  }

  entry(): SessionEntry | undefined {
    return this.openClaw.api.runtime.agent.session.getSessionEntry(this.scope);
  }

  target(): Target | undefined {
    const sessionId = this.entry()?.sessionId;
    return sessionId ? { ...this.scope, sessionId } : undefined;
  }

  async request(
    more: Pick<Details, 'person' | 'obstacle' | 'deadline' | 'deletedAt'>,
  ): Promise<Omit<Request, 'event'>> {
    const { agentId } = this.scope;
    const entry = this.entry();
    const parent =
      entry?.spawnedBy && new Chat(this.openClaw, { sessionKey: entry.spawnedBy, agentId });
    const { database, loadFile } = await this.files();
    const { provider, model } = await this.model(entry);
    const runtime = entry?.agentHarnessId ?? 'openclaw';
    const details: Details = {
      ...more,
      ...(runtime !== 'openclaw' && {
        obstacle: `This chat runs on ${runtime}, which keeps its own history, so it cannot load another.`,
      }),
      ...(await this.identity()),
      parent: parent ? await parent.identity() : undefined,
      isShared: this.isShared,
      database,
      loadFile,
    };
    return {
      transcriptPath: database,
      folder: this.openClaw.api.runtime.agent.resolveAgentWorkspaceDir(this.config, agentId),
      model: `${provider}/${model}`,
      approvals: approvalsOf(entry ?? {}, await allowedCommands(this.openClaw, agentId)),
      details: { ...details },
    };
  }

  async model(entry: object | undefined = this.entry()): Promise<ModelRef> {
    const models = await publicModule(this.openClaw, 'model-session-runtime');
    return models.resolveSessionModelRef(this.config, entry, this.scope.agentId);
  }

  /** Sends one prompt to the chat's model, outside the conversation. */
  async complete(prompt: string): Promise<string> {
    const { provider, model } = await this.model();
    const choice = {
      cfg: this.config,
      agentId: this.scope.agentId,
      modelRef: `${provider}/${model}`,
      preferredProfile: this.entry()?.authProfileOverride,
    };
    return complete(this.openClaw, choice, prompt);
  }

  /** Stops the running turn as `/stop` does, and waits for its end. */
  async stopTurn(): Promise<void> {
    const target = this.target();
    const runs = await publicModule(this.openClaw, 'agent-harness');
    silenceTurn(this.scope.sessionKey);
    if (target) await runs.abortAndDrainAgentHarnessRun(target);
  }

  /** Applies the chat's load file, and returns whether there was one. It is safe to repeat after a crash. */
  async load(): Promise<boolean> {
    const { loadFile } = await this.files();
    const text = await readFile(loadFile, 'utf8').catch(() => '');
    if (text === '') return false;
    const load = JSON.parse(text) as Load;
    const { sessionId } = await this.applySettings(load);
    await extendTranscript(this.openClaw, { ...this.scope, sessionId }, (present) =>
      entriesToAppend(present, load),
    );
    await rm(loadFile, { force: true });
    return true;
  }

  private async applySettings(load: Load): Promise<SessionEntry> {
    const { openClaw, config, scope } = this;
    const revoked = new Set(load.revoke);
    if ((await allowedCommands(openClaw, scope.agentId)).some((c) => revoked.has(commandName(c))))
      await disallowCommands(openClaw, scope.agentId, (one) => revoked.has(commandName(one)));

    const models = await publicModule(openClaw, 'model-session-runtime');
    const current = await this.model();
    const selection = await this.selectionFor(load, current);
    const updated = await openClaw.api.runtime.agent.session.patchSessionEntry({
      ...scope,
      replaceEntry: true,
      fallbackEntry: { sessionId: randomUUID(), updatedAt: Date.now() },
      update(present) {
        const kept = Object.entries(present).filter(([name]) => !CONTEXT_FIELDS.includes(name));
        const entry = Object.fromEntries(kept) as unknown as SessionEntry;
        withdraw(entry, load);
        const agentDir = openClaw.api.runtime.agent.resolveAgentDir(config, scope.agentId);
        const change = { cfg: config, agentDir, entry, currentProvider: current.provider };
        if (selection)
          models.applyModelOverrideWithAuthProfileCompatibility({ ...change, selection });
        return entry;
      },
    });
    if (!updated) throw new Error("OpenClaw did not save the chat's settings.");
    return updated;
  }

  private async selectionFor(
    { model: wanted = '', isRecovery }: Load,
    current: ModelRef,
  ): Promise<(ModelRef & { isDefault: boolean }) | undefined> {
    const [, provider, model] = /^([^/]+)\/(.+)$/.exec(wanted) ?? [];
    const isWanted = (one: ModelRef): boolean => one.provider === provider && one.model === model;
    if (!provider || !model || isWanted(current)) return undefined;
    const usual = await this.model({});
    const isKnown = provider === usual.provider || this.config.models?.providers?.[provider];
    return isRecovery && !isKnown ? undefined : { provider, model, isDefault: isWanted(usual) };
  }

  private async identity(): Promise<Pick<Details, 'sessionKey' | 'key' | 'storeId'>> {
    const { agentId, sessionKey } = this.scope;
    // Several agents can have a chat with the key `global`, so such a key gets the agent's id as a prefix.
    const agent = sessionKey.startsWith('agent:') ? '' : `agent:${agentId}:`;
    const key = (this.openClaw.api.pluginConfig?.keyPrefix ?? '') + agent + sessionKey;
    return { sessionKey, key, storeId: storeIdIn((await this.files()).idFile) };
  }

  private async files(): Promise<{ database: string; idFile: string; loadFile: string }> {
    const stores = await publicModule(this.openClaw, 'session-store-runtime');
    const paths = stores.resolveSessionStoreBackupPaths(this.scope);
    const database = paths.find((path) => path.endsWith('.sqlite')) ?? this.scope.storePath;
    const idFile = join(dirname(database), STORE_ID_FILE);
    const loadFile = join(dirname(idFile), `${hashOf(database + this.scope.sessionKey)}.json`);
    return { database, idFile, loadFile };
  }
}
