// The parts of pi's extension API that are used here.

export interface Model {
  readonly provider: string;
  readonly id: string;
  readonly reasoning: boolean;
}

interface Completion {
  readonly content: readonly { readonly type: string; readonly text?: string }[];
  readonly stopReason: string;
  readonly errorMessage?: string;
}

interface CompletionRequest {
  readonly messages: readonly { role: 'user'; content: string; timestamp: number }[];
}

export type Level = 'info' | 'warning' | 'error';

/** What pi passes to an extension's handlers. Every use of it throws once pi has switched to another session. */
export interface Context {
  readonly mode: 'tui' | 'rpc' | 'json' | 'print';
  readonly hasUI: boolean;
  readonly cwd: string;
  readonly model: Model | undefined;
  readonly ui: { notify(text: string, level: Level): void };
  readonly sessionManager: {
    /** Returns undefined when pi runs with `--no-session`. */
    getSessionFile(): string | undefined;
    getSessionDir(): string;
    getSessionId(): string;
    getBranch(): readonly { readonly type: string }[];
  };
  readonly modelRegistry: {
    getAvailable(): Model[];
    streamSimple(model: Model, request: CompletionRequest): { result(): Promise<Completion> };
  };
  getContextUsage(): { tokens: number | null; contextWindow: number } | undefined;
}

export interface CommandContext extends Context {
  waitForIdle(): Promise<void>;
  switchSession(
    path: string,
    options: { withSession(context: Context): Promise<void> },
  ): Promise<{ cancelled: boolean }>;
}

type Replacement = 'reload' | 'new' | 'resume' | 'fork';

export interface Events {
  session_start: { readonly reason: 'startup' | Replacement };
  session_shutdown: { readonly reason: 'quit' | Replacement };
  session_tree: { readonly summaryEntry?: object };
  session_compact: object;
  input: { readonly text: string; readonly source: string };
  before_agent_start: object;
  turn_start: object;
  agent_settled: object;
}

export interface Pi {
  on<Name extends keyof Events>(
    name: Name,
    handler: (event: Events[Name], context: Context) => unknown,
  ): void;
  registerCommand(
    name: string,
    command: { description: string; handler(text: string, context: CommandContext): Promise<void> },
  ): void;
  registerTool(tool: {
    name: string;
    label: string;
    description: string;
    /** The tool's line in pi's system prompt. */
    promptSnippet: string;
    parameters: object;
    annotations: object;
    execute(id: string, input: Record<string, unknown>): Promise<object>;
  }): void;
  sendUserMessage(text: string, options: { expandPromptTemplates: boolean }): void;
  appendEntry(type: string): void;
  setModel(model: Model): Promise<boolean>;
  getThinkingLevel(): string;
  setThinkingLevel(level: string): void;
}
