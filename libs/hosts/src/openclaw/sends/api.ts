// The parts of OpenClaw's plugin API that concern outgoing messages.

interface RunContext {
  readonly runId?: string;
  readonly sessionKey?: string;
  readonly inputProvenance?: { readonly sourceTool?: string; readonly sourceSessionKey?: string };
}

interface MessageContext extends RunContext {
  readonly channelId?: string;
  readonly conversationId?: string;
}

interface ToolCall {
  readonly toolName: string;
  readonly toolCallId?: string;
  readonly params: Readonly<Record<string, unknown>>;
}

export interface SendHooks {
  before_prompt_build: [unknown, RunContext];
  llm_input: [unknown, RunContext];
  llm_output: [{ readonly assistantTexts: readonly string[] }, RunContext];
  subagent_spawned: [
    { readonly runId: string; readonly childSessionKey: string },
    { readonly requesterSessionKey?: string },
  ];
  reply_payload_sending: [
    RunContext & { readonly payload: { readonly text?: string } },
    MessageContext,
  ];
  message_sending: [{ readonly to: string; readonly content: string }, MessageContext];
  message_sent: [
    {
      readonly to: string;
      readonly content: string;
      readonly success: boolean;
      readonly messageId?: string;
    },
    MessageContext,
  ];
  before_tool_call: [ToolCall, RunContext];
  after_tool_call: [ToolCall & { readonly error?: string }, RunContext];
}

export interface SendsApi {
  readonly config: unknown;
  readonly logger: Record<'info' | 'warn', (line: string) => void>;
  on<Name extends keyof SendHooks>(
    name: Name,
    handler: (...args: SendHooks[Name]) => unknown,
    options?: { readonly priority?: number; readonly matcher?: readonly string[] },
  ): void;
  registerService(service: { id: string; start(): Promise<void>; stop(): void }): void;
}
