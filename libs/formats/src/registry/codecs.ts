// The one list of formats. To add a format, write its folder and add its codec here.

import { required } from '#domain';
import { aiSdkUi } from '../ai-sdk-ui/codec.js';
import { aiSdk } from '../ai-sdk/codec.js';
import { anthropic } from '../anthropic/codec.js';
import { atif } from '../atif/codec.js';
import { chatGpt } from '../chatgpt/codec.js';
import { claudeAi } from '../claude-ai/codec.js';
import { claudeCode } from '../claude-code/codec.js';
import { cline } from '../cline/codec.js';
import { codex } from '../codex/codec.js';
import { copilotCli } from '../copilot-cli/codec.js';
import { tryRead } from '../core/checks.js';
import type { Codec } from '../core/codec.js';
import { fieldsIn, isFields } from '../core/fields.js';
import type { Scripts } from '../core/scripts.js';
import type { CommandOutput, MessageView, Part, ProcessEnding } from '../core/view.js';
import { geminiCli } from '../gemini-cli/codec.js';
import { jsonIn } from '../json/lenient.js';
import { langChain } from '../langchain/codec.js';
import { openAiAgents } from '../openai-agents/codec.js';
import { openAiChat } from '../openai-chat/codec.js';
import { openAiResponses } from '../openai-responses/codec.js';
import { openClaw } from '../openclaw/codec.js';
import { opencode } from '../opencode/codec.js';
import { openHands } from '../openhands/codec.js';
import { pi } from '../pi/codec.js';
import { shareGpt } from '../sharegpt/codec.js';

/** Order matters: a message that resembles or is valid in several formats is assigned to the first. */
export const CODECS: readonly Codec[] = [
  codex,
  claudeCode,
  // Copilot CLI must come before pi, whose codec would also accept Copilot CLI's `abort` event.
  copilotCli,
  pi,
  openClaw,
  atif,
  openHands,
  chatGpt,
  claudeAi,
  shareGpt,
  opencode,
  geminiCli,
  cline,
  langChain,
  openAiAgents,
  aiSdkUi,
  openAiChat,
  anthropic,
  openAiResponses,
  aiSdk,
];

const BY_NAME = new Map(CODECS.map((codec) => [codec.name, codec]));

/** The format name for arbitrary JSON that is stored but never sent to a model. It has no codec. */
export const OPAQUE = 'opaque';
export const FORMATS: readonly string[] = [...[...BY_NAME.keys()].sort(), OPAQUE];

/** The format of a session that names none. */
export const DEFAULT_FORMAT = openAiChat.name;

export const findCodec = (format: string | undefined): Codec | undefined =>
  BY_NAME.get(format ?? OPAQUE);

export const codecOf = (format: string): Codec => required(findCodec(format), 'codec');

export const isLog = (format: string): boolean => findCodec(format)?.log !== undefined;

/** Returns a message's view, or undefined if the message is invalid or is never sent to a model. */
export const viewOf = (format: string, message: unknown): MessageView | undefined =>
  tryRead(() => findCodec(format)?.view(message));

export const hasSignedReasoning = (message: unknown): boolean =>
  CODECS.some((codec) => codec.hasSignedReasoning?.(fieldsIn(message)));

/** Strips an agent's wrapper text from a command's output. Tries all codecs, as the format may not reveal the agent. */
export function commandOutputOf(result: string): CommandOutput {
  for (const codec of CODECS) {
    const output = codec.commandOutputIn?.(result);
    if (output) return output;
  }
  return { text: result };
}

/** Converts a block from a tool that the provider ran itself to call and result parts. Other parts are returned as they are. */
export function withHostedCall(part: Part): Part[] {
  const block = part.type === 'other' ? jsonIn(part.text) : undefined;
  const read = isFields(block) ? CODECS.flatMap((codec) => codec.hostedCallIn?.(block) ?? []) : [];
  return read.length > 0 ? read : [part];
}

export const processEndingsIn = (text: string): ProcessEnding[] =>
  CODECS.flatMap((codec) => codec.processEndingsIn?.(text) ?? []);

/** The parsers for tool calls in which a model writes code that calls other tools, as in Codex. Callers try each parser. */
export const SCRIPTS: readonly Scripts[] = CODECS.flatMap(({ scripts }) => scripts ?? []);

export const fits = (codec: Codec, message: unknown): boolean =>
  tryRead(() => codec.view(message) ?? true) !== undefined;
