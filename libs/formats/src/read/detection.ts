// Detects the format of messages when the caller does not name one.

import type { Codec } from '../core/codec.js';
import { isFields } from '../core/fields.js';
import { resultIdsIn } from '../core/view.js';
import { CODECS, DEFAULT_FORMAT, findCodec, fits, viewOf } from '../registry/codecs.js';

const APIS = CODECS.filter(({ kind }) => kind === 'api');

function mostCommon(votes: readonly (Codec | undefined)[]): Codec | undefined {
  const counts = new Map<Codec, number>();
  for (const vote of votes) if (vote !== undefined) counts.set(vote, (counts.get(vote) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** Returns the codec of the agent whose transcript files contain lines like this record, if any. */
export const logCodecOf = (record: unknown): Codec | undefined =>
  isFields(record) ? CODECS.find(({ log }) => log?.owns(record)) : undefined;

/** Returns the first codec that the message resembles. A plain text message resembles none. */
export const likelyCodecOf = (message: unknown): Codec | undefined =>
  isFields(message) ? CODECS.find((codec) => codec.resembles?.(message)) : undefined;

/** Whether the record is a valid message or item of some provider's or framework's API. */
export function isApiMessage(record: unknown): boolean {
  if (!isFields(record)) return false;
  const guess = likelyCodecOf(record);
  if (guess?.kind === 'framework' && fits(guess, record)) return true;
  return ('role' in record || guess?.kind === 'api') && APIS.some((api) => fits(api, record));
}

/** Whether the record is a valid message in any format other than agents' line-by-line transcripts. */
export function isMessage(record: unknown): boolean {
  const guess = likelyCodecOf(record);
  return (guess !== undefined && !guess.log && fits(guess, record)) || isApiMessage(record);
}

function formatOfLog(records: readonly unknown[]): Codec | undefined {
  const [first] = records;
  const byHeader = isFields(first) ? CODECS.find(({ log }) => log?.isHeader?.(first)) : undefined;
  return byHeader ?? mostCommon(records.map(logCodecOf));
}

/** Returns the format of the messages. `hints` are format names, in order of preference, that settle a tie. */
export function detectFormat(
  messages: readonly unknown[],
  hints: readonly (string | undefined)[],
): string {
  const codec = formatOfLog(messages) ?? formatOfMessages(messages, hints.map(findCodec));
  return codec ? (dialectForUnansweredCalls(codec, messages) ?? codec).name : DEFAULT_FORMAT;
}

/** Returns an agent's variant of an API format, such as Cline's, if the plain format would leave some calls unanswered. */
function dialectForUnansweredCalls(api: Codec, messages: readonly unknown[]): Codec | undefined {
  if (api.kind !== 'api') return undefined;
  const dialect = CODECS.find((one) => one.dialectOf === api.name && one.document?.owns(messages));
  if (!dialect) return undefined;
  const parts = messages.flatMap((message) => viewOf(api.name, message)?.parts ?? []);
  const answered = new Set(resultIdsIn(parts));
  return parts.some((part) => part.type === 'call' && !answered.has(part.id)) ? dialect : undefined;
}

function formatOfMessages(
  messages: readonly unknown[],
  hints: readonly (Codec | undefined)[],
): Codec | undefined {
  const guesses = messages.map(likelyCodecOf);
  const choices = APIS.filter(
    (api) => !api.acceptsUnknownItems || guesses.includes(api) || hints.includes(api),
  );
  const fitsAll = (codec: Codec): boolean => messages.every((message) => fits(codec, message));
  const fitting = choices.filter(fitsAll);

  // Frameworks accept plain API messages too. So a framework is chosen only if a message or a hint suggests it, and no
  // message resembles an API in which all of them are valid.
  const other =
    mostCommon(guesses.filter((guess) => guess && guess.kind !== 'api' && !guess.log)) ??
    hints.find((hint) => hint !== undefined);
  if (other && other.kind !== 'api' && !other.log) {
    const isApi = fitting.some((api) => guesses.includes(api));
    const isLikeliest = fitting.length === 0 && mostCommon(guesses) === other;
    if (isLikeliest || (!isApi && fitsAll(other))) return other;
  }

  // If the messages are valid in no format, the likeliest format gives the most useful error message.
  const ranked = fitting.length > 0 ? [...hints, ...guesses, ...fitting] : [...guesses, ...hints];
  const allowed = fitting.length > 0 ? fitting : choices;
  return ranked.find((codec) => codec !== undefined && allowed.includes(codec));
}
