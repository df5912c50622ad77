// Tells the format of messages that came without one.

import { CODECS, fits } from './codecs.js';
import { isFields } from './fields.js';
import { seemsToBe } from './lookalikes.js';

const API_FORMATS = ['openai-chat', 'anthropic', 'openai-responses'];
const FRAMEWORKS = ['openai-agents', 'ai-sdk', 'ai-sdk-ui', 'langchain'];

function commonest(votes: readonly (string | undefined)[]): string | undefined {
  const counts = new Map<string, number>();
  for (const vote of votes) if (vote !== undefined) counts.set(vote, (counts.get(vote) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The tool whose log has such a line. */
export function logOf(record: unknown): string | undefined {
  if (!isFields(record)) return undefined;
  for (const [format, { log }] of CODECS) if (log?.owns(record)) return format;
  return undefined;
}

const isFramework = (format = ''): boolean => FRAMEWORKS.includes(format);

/** Whether it is a message or an item of some provider's or framework's API. */
export function isApiMessage(record: unknown): boolean {
  if (!isFields(record)) return false;
  const look = seemsToBe(record);
  if (look !== undefined && isFramework(look) && fits(look, record)) return true;
  const isItem = 'role' in record || look === 'openai-responses';
  return isItem && API_FORMATS.some((format) => fits(format, record));
}

/** `hints` decide, in their order, where the messages fit several formats. */
export function detectFormat(
  messages: readonly unknown[],
  hints: readonly (string | undefined)[],
): string {
  const log = commonest(messages.map(logOf));
  if (log !== undefined) return log;

  // Items of any type pass as openai-responses, so it takes one that is plainly such.
  const looks = messages.map(seemsToBe);
  const choices = API_FORMATS.filter(
    (format) => format !== 'openai-responses' || [...looks, ...hints].includes(format),
  );
  const fitsAll = (format: string): boolean => messages.every((message) => fits(format, message));
  const fitting = choices.filter(fitsAll);

  // Frameworks take plain API messages too, so it takes a sign of one, and none of an API that fits.
  const framework =
    commonest(looks.filter(isFramework)) ?? hints.find((hint) => hint !== undefined);
  if (framework !== undefined && isFramework(framework)) {
    const isApi = fitting.some((format) => looks.includes(format));
    const isLikeliest = fitting.length === 0 && commonest(looks) === framework;
    if (isLikeliest || (!isApi && fitsAll(framework))) return framework;
  }

  // When nothing fits, the likeliest format gives the most useful refusal.
  const ranked = fitting.length > 0 ? [...hints, ...fitting] : [...looks, ...hints];
  const allowed = fitting.length > 0 ? fitting : choices;
  return ranked.find((format) => format !== undefined && allowed.includes(format)) ?? 'openai-chat';
}
