import { required } from '#domain';
import { anthropic } from './anthropic.js';
import { ifItFits } from './fields.js';
import { aiSdkUi } from './frameworks/ai-sdk-ui.js';
import { aiSdk } from './frameworks/ai-sdk.js';
import { langChain } from './frameworks/langchain.js';
import { openAiAgents } from './frameworks/openai-agents.js';
import { claudeCode } from './logs/claude-code.js';
import { codex } from './logs/codex.js';
import { pi } from './logs/pi.js';
import { openAiChat } from './openai-chat.js';
import { openAiResponses } from './openai-responses.js';
import type { Codec, MessageView } from './view.js';

export const CODECS: ReadonlyMap<string, Codec> = new Map([
  ['openai-chat', openAiChat],
  ['anthropic', anthropic],
  ['openai-responses', openAiResponses],
  ['openai-agents', openAiAgents],
  ['ai-sdk', aiSdk],
  ['ai-sdk-ui', aiSdkUi],
  ['langchain', langChain],
  ['claude-code', claudeCode],
  ['pi', pi],
  ['codex', codex],
]);

export const OPAQUE = 'opaque';
export const FORMATS: readonly string[] = [...CODECS.keys(), OPAQUE];

export const codecOf = (format: string): Codec => required(CODECS.get(format), 'codec');

export const isLog = (format: string): boolean => CODECS.get(format)?.log !== undefined;

/** Undefined for a message that no model is shown, such as an imported line that did not fit. */
export const viewOf = (format: string, message: unknown): MessageView | undefined =>
  ifItFits(() => CODECS.get(format)?.view(message));

export const fits = (format: string, message: unknown): boolean =>
  ifItFits(() => CODECS.get(format)?.view(message) ?? true) !== undefined;
