// The parts of OpenClaw's public plugin API that are used here.

import type { SendsApi } from '../sends/api.js';
import type { ErrorModule } from '../sends/delivery-queue.js';

export interface Config {
  readonly session?: { readonly store?: string; readonly mainKey?: string };
  readonly commands?: { readonly text?: boolean };
  readonly models?: { readonly providers?: Readonly<Record<string, unknown>> };
}

/** OpenClaw's record of a chat's settings and status, which is separate from the transcript. */
export interface SessionEntry {
  sessionId: string;
  updatedAt: number;
  status?: string;
  spawnedBy?: string;
  agentHarnessId?: string;
  authProfileOverride?: string;
  elevatedLevel?: string;
  permissionMode?: string;
  execHost?: string;
  execNode?: string;
}

export interface Scope {
  readonly agentId: string;
  readonly sessionKey: string;
  readonly storePath: string;
}

export interface ModelRef {
  readonly provider: string;
  readonly model: string;
}

export interface ChatContext {
  readonly sessionKey?: string;
  readonly agentId?: string;
}

export interface RunContext extends ChatContext {
  readonly trigger?: string;
  readonly channel?: string;
  readonly senderId?: string;
}

/** A message that has come in from a channel or from a client of the Gateway. */
export interface Inbound {
  readonly commandText?: string;
  readonly AgentId?: string;
  readonly BotUsername?: string;
  readonly ChatType?: string;
  readonly CommandAuthorized?: boolean;
  readonly CommandInterpretationSuppressed?: boolean;
  readonly CommandSource?: string;
  readonly From?: string;
  readonly Provider?: string;
  readonly SenderId?: string;
}

interface Dispatcher {
  sendBlockReply(payload: { text: string; isStatusNotice: true }): boolean;
  sendFinalReply(payload: { text: string }): boolean;
  getQueuedCounts(): object;
}

type Message = Readonly<Record<string, unknown>>;

export interface Hooks {
  reply_dispatch: [
    {
      readonly ctx: Inbound;
      readonly sessionKey?: string;
      readonly isTailDispatch?: boolean;
      readonly suppressUserDelivery?: boolean;
    },
    {
      readonly cfg: Config;
      readonly dispatcher: Dispatcher;
      readonly recordProcessed: (outcome: 'completed') => void;
      readonly markIdle: (reason: string) => void;
    },
  ];
  before_agent_reply: [{ readonly cleanedBody: string }, RunContext];
  before_model_resolve: [unknown, ChatContext];
  before_prompt_build: [unknown, ChatContext];
  before_message_write: [{ readonly message: Message }, ChatContext];
  model_call_started: [{ readonly contextTokenBudget?: number }, ChatContext];
  agent_end: [{ readonly messages: readonly Message[] }, ChatContext];
  after_compaction: [unknown, ChatContext];
  session_end: [{ readonly reason?: string }, ChatContext];
}

export interface CommandContext extends ChatContext {
  readonly args?: string;
  readonly channel?: string;
  readonly senderId?: string;
  readonly from?: string;
}

/** What OpenClaw knows of the turn for which it asks for tools. */
export interface ToolContext extends ChatContext {
  readonly messageChannel?: string;
  readonly requesterSenderId?: string;
}

export interface Tool {
  readonly name: string;
  readonly label: string;
  readonly description: string;
  readonly parameters: object;
  readonly catalogMode: 'direct-only';
  execute(id: string, input: Record<string, unknown>): Promise<object>;
}

interface OwnApi {
  readonly pluginConfig?: { readonly keyPrefix?: string };
  readonly logger: Record<'warn' | 'error', (line: string) => void>;
  on<Name extends keyof Hooks>(name: Name, handler: (...args: Hooks[Name]) => unknown): void;
  registerService(service: { id: string; start(): void; stop(): Promise<void> }): void;
  registerTool(create: (context: ToolContext) => Tool[] | null, options: { names: string[] }): void;
  registerCommand(command: {
    name: string;
    description: string;
    acceptsArgs: true;
    requireAuth: true;
    handler(context: CommandContext): Promise<{ text: string }>;
  }): void;
  readonly runtime: {
    readonly version: string;
    readonly config: { current(): Config };
    readonly agent: {
      resolveAgentDir(config: Config, agentId: string): string;
      resolveAgentWorkspaceDir(config: Config, agentId: string): string;
      readonly session: {
        resolveStorePath(store: string | undefined, owner: { agentId: string }): string;
        getSessionEntry(scope: Scope): SessionEntry | undefined;
        patchSessionEntry(
          patch: Scope & {
            update(entry: SessionEntry): SessionEntry;
            replaceEntry: true;
            fallbackEntry: SessionEntry;
          },
        ): Promise<SessionEntry | null>;
      };
    };
  };
}

export type Api = OwnApi & SendsApi;

/** The public modules under `openclaw/plugin-sdk/`. */
export interface PublicModules {
  'error-runtime': ErrorModule;
  'session-store-runtime': {
    resolveSessionStoreBackupPaths(scope: Omit<Scope, 'sessionKey'>): string[];
  };
  'model-session-runtime': {
    resolveSessionModelRef(config: Config, entry: object | undefined, agentId: string): ModelRef;
    applyModelOverrideWithAuthProfileCompatibility(change: {
      cfg: Config;
      agentDir: string;
      entry: SessionEntry;
      currentProvider: string;
      selection: ModelRef & { isDefault: boolean };
    }): unknown;
  };
  'agent-harness': {
    abortAndDrainAgentHarnessRun(run: Scope & { sessionId: string }): Promise<unknown>;
  };
  'command-auth-native': {
    normalizeCommandBody(text: string, options: { botUsername?: string }): string;
    resolveCommandAuthorization(sender: {
      ctx: Inbound;
      cfg: Config;
      commandAuthorized: boolean;
    }): { isAuthorizedSender: boolean };
  };
}

/** Imports a module under `openclaw/plugin-sdk/`. */
export type ImportSdk = (name: string) => Promise<unknown>;

export interface OpenClaw {
  readonly api: Api;
  readonly importSdk: ImportSdk;
}

export const publicModule = <Name extends keyof PublicModules>(
  { importSdk }: OpenClaw,
  name: Name,
): Promise<PublicModules[Name]> => importSdk(name) as Promise<PublicModules[Name]>;
