import { Problem, required, type MessageFacts, type SummaryMessages } from '#domain';
import { anthropic } from './anthropic.js';
import { Misfit } from './fields.js';
import { seemsToBe } from './lookalikes.js';
import { openAiChat } from './openai-chat.js';
import { estimateMessage } from './tokens.js';
import type { Codec, MessageView } from './view.js';

const CODECS = new Map<string, Codec>([
  ['openai-chat', openAiChat],
  ['anthropic', anthropic],
]);

export const OPAQUE = 'opaque';
export const FORMATS: readonly string[] = [...CODECS.keys(), OPAQUE];

/** Undefined for a message that no model is shown. */
export function viewOf(format: string, message: unknown): MessageView | undefined {
  return CODECS.get(format)?.view(message);
}

export function fits(format: string, message: unknown): boolean {
  try {
    viewOf(format, message);
    return true;
  } catch (error) {
    if (error instanceof Misfit) return false;
    throw error;
  }
}

/** Refuses a message that does not fit. `field` is where the request holds it. */
export function factsOf(format: string, message: unknown, field: string): MessageFacts {
  let view: MessageView | undefined;
  try {
    view = viewOf(format, message);
  } catch (error) {
    throw error instanceof Misfit ? refusal(format, message, field, error) : error;
  }
  if (!view) return { tokens: 0 };

  const { role, parts } = view;
  const calls = parts.flatMap((part) =>
    part.type === 'call' ? { id: part.id, name: part.name } : [],
  );
  const results = parts.flatMap((part) => (part.type === 'result' ? part.ids : []));
  return {
    role,
    tokens: estimateMessage(parts),
    calls: calls.length > 0 ? calls : undefined,
    results: results.length > 0 ? results : undefined,
    joins: role === 'assistant' ? CODECS.get(format)?.joinsReplies : undefined,
  };
}

function refusal(format: string, message: unknown, at: string, misfit: Misfit): Problem {
  const field = at + misfit.field;
  const guess = seemsToBe(message);
  const other = guess === format ? undefined : guess;
  let advice = `Correct it, or store it with the format "${OPAQUE}", which no model is shown.`;
  if (other !== undefined) {
    advice = CODECS.has(other)
      ? `It seems to be ${other}: set the format to "${other}".`
      : `It seems to be ${other}, which this version stores only with the format "${OPAQUE}".`;
  }
  return new Problem(
    'invalid_request',
    `${field} ${misfit.message}, so the message does not fit the format ${format}. ${advice}`,
    { field, format, seemsToBe: other },
  );
}

/** The user's lines before and after a summary. */
const LINES = {
  merge: [
    'What did you find in the work that you did on the side?',
    'Continue, with those findings in mind.',
  ],
  compaction: ['Sum up our conversation so far.', 'Continue from there.'],
} as const;

export type Occasion = keyof typeof LINES;

/** The JSON text of the messages that a summary becomes. Stored, so rewording changes no past context. */
export function summaryMessages(
  format: string,
  summary: string,
  occasion: Occasion,
): SummaryMessages<string> {
  const codec = required(CODECS.get(format), 'codec');
  const [opening, closing] = LINES[occasion];
  return {
    opening: codec.textMessage('user', opening),
    summary: codec.textMessage('assistant', summary),
    closing: codec.textMessage('user', closing),
  };
}
