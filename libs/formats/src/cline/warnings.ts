// Warnings about how an import differs from what Cline would send. Cline records what it removes from a context in
// other files, so most of these warnings are inferred from indirect evidence, such as token counts.

import { quote } from '#domain';
import { tryRead } from '../core/checks.js';
import { fieldsIn, objectsIn, type Fields } from '../core/fields.js';
import { textOf, type Part } from '../core/view.js';
import { ACCEPTED_SUMMARY, ENVIRONMENT } from './markers.js';
import { isAutomaticSummary, outputIn } from './prompts.js';
import { clineView, isSummary, promptIn } from './view.js';

/** No model's context is full below this many tokens, so a drop from a smaller count is not a truncation. */
const MIN_FULL_CONTEXT_TOKENS = 20_000;
/** A context that shrinks below this share of its size was truncated, since Cline's truncations remove at least 30%. */
const SHARE_LEFT_AFTER_CUT = 0.75;
const MAX_RESULT_LENGTH = 8000;
const USAGE = /# Context Window Usage\n([\d,. \u00a0\u202f]+) \//;

const numberIn = (value: unknown): number => (typeof value === 'number' ? value : 0);

/** Returns the context size that Cline reported to the model in a user message, or 0. */
function reportedTokens(message: Fields): number {
  const details = promptIn(message).find(
    (part) => part.type === 'text' && ENVIRONMENT.test(part.text),
  );
  return Number(USAGE.exec(details ? textOf([details]) : '')?.[1]?.replace(/\D/g, '') ?? 0);
}

/** Returns the input tokens of the request that produced a reply, or 0. */
function countedTokens({ metrics }: Fields): number {
  const { prompt, cached } = fieldsIn(fieldsIn(metrics).tokens);
  return numberIn(prompt) + numberIn(cached);
}

function dropsSharply(counts: readonly number[]): boolean {
  const known = counts.filter((count) => count > 0);
  return known.some((count, at) => {
    const before = known[at - 1] ?? 0;
    return before >= MIN_FULL_CONTEXT_TOKENS && count < before * SHARE_LEFT_AFTER_CUT;
  });
}

const isAcceptedSummary = (part: Part): boolean =>
  part.type === 'result' && ACCEPTED_SUMMARY.test(outputIn(part));

function lacksTruncationMarker(messages: readonly Fields[]): boolean {
  const markers = new Set(messages.map(({ truncationId }) => truncationId));
  return messages.some(({ truncationParent: id }) => typeof id === 'string' && !markers.has(id));
}

const partsOf = (message: Fields): readonly Part[] =>
  tryRead(() => clineView(message))?.parts ?? [];

/** Whether some tool call is followed by a user message without a recognisable result. */
const hasCallWithoutResult = (messages: readonly Fields[]): boolean =>
  messages.some(
    (message, at) =>
      message.role === 'user' &&
      partsOf(messages[at - 1] ?? {}).some((part) => part.type === 'call' && !part.needsNoResult) &&
      !partsOf(message).some(({ type }) => type === 'result'),
  );

export function unknownBlockWarning(message: Fields): string | undefined {
  const block = partsOf(message).find((part) => part.type === 'other');
  return (
    block &&
    `A block of type ${quote(block.name)} is not understood. It is stored, but no provider is sent it.`
  );
}

export function historyWarnings(all: readonly Fields[]): string[] {
  const summaryAt = all.findLastIndex(isSummary);
  // Only messages after the last summary are checked. The summary's own token count is from before the compaction.
  const since = all.slice(summaryAt + 1);
  const warnings: string[] = [];
  if (promptIn(all[summaryAt] ?? {}).some(isAutomaticSummary))
    warnings.push(
      "Cline summarised this task. The context starts with that summary, without the task's first exchange, which Cline keeps in front of it and rewrites in context_history.json.",
    );
  if (all[summaryAt]?.role === 'assistant')
    warnings.push(
      "The context starts with the task's last summary, as it does in today's Roo Code. The version that wrote the file may have sent the task's first message before it.",
    );
  if (since.some((message) => promptIn(message).some(isAcceptedSummary)))
    warnings.push(
      'The user had Cline condense this task. Cline no longer sends the messages between its first exchange and that summary, but the context has them all.',
    );
  else if (dropsSharply(since.map(reportedTokens)) || dropsSharply(since.map(countedTokens)))
    warnings.push(
      "Cline's token counts fall during this task, so it has probably dropped or shortened older messages. It records which in taskHistory.json (conversationHistoryDeletedRange) and context_history.json, which are not read: the context has them all.",
    );
  if (hasCallWithoutResult(since))
    warnings.push(
      'A call is followed by a message that holds no result in a known form. The call may have been interrupted. Providers are told that it did not finish, and get that message as a prompt.',
    );
  if (lacksTruncationMarker(since))
    warnings.push(
      'Some messages are marked as truncated, but the marker that they name is gone. Roo Code would send them again, and the context leaves them out.',
    );
  return warnings;
}

export function sessionWarnings(file: Fields): string[] {
  const messages = objectsIn(file.messages);
  const warnings: string[] = [];
  const isLong = (part: Part): boolean =>
    part.type === 'result' &&
    part.parts.some((inner) => textOf([inner]).length > MAX_RESULT_LENGTH);
  if (typeof file.source_message_count === 'number')
    warnings.push(
      `This is the context that a compaction by Cline left. The conversation goes on in the .messages.json file beside it, after the first ${file.source_message_count} messages there.`,
    );
  else if (
    messages.some(
      ({ metrics }) => numberIn(fieldsIn(metrics).inputTokens) >= MIN_FULL_CONTEXT_TOKENS,
    )
  )
    warnings.push(
      'This file does not say whether Cline has compacted the session. If a .compaction.json file lies beside it, Cline sends the messages of that file in place of the older ones here.',
    );
  if (messages.some((message) => promptIn(message).some(isLong)))
    warnings.push(
      `Cline shortens results of over ${MAX_RESULT_LENGTH} characters, and outdated reads of a file, when it sends them. The context has them whole.`,
    );
  return warnings;
}
