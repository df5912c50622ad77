// Reads the items of Codex's history, which are Responses API items with some additions.

import { tryRead } from '../core/checks.js';
import { fieldsIn, isFields, listIn, stringIn, type Fields } from '../core/fields.js';
import { textOf, textPart, userMessage, type MessageView, type Part } from '../core/view.js';
import { responsesContent, responsesView } from '../openai-responses/codec.js';
import { reportsFailure } from './command-output.js';

/** Matches the text that Codex itself sends to the model in the user role. */
const INJECTED =
  /^\s*(<(\w+_(context|instructions|notification)|turn_aborted|skill|user_shell_command)>|# AGENTS\.md instructions)/;
/** In a prompt from Codex's apps, this heading separates the open files and attachments from the user's own words. */
const REQUEST = '## My request for Codex:';
const SUMMARY_KIND = 'compaction.summary';
/** Older versions mark their summary only by its first words. */
const SUMMARY_START = /^\s*Another language model started to solve this problem/;

/** Returns the kind that newer versions record for each block of a message, such as `user.text`. */
export const kindsOf = (item: Fields): unknown[] =>
  listIn(fieldsIn(item.internal_chat_message_metadata_passthrough).content_item_kinds);

const isBaseInstructions = (item: Fields): boolean => {
  const kinds = kindsOf(item);
  return kinds.length === 1 && kinds[0] === 'model.base_instructions';
};

export const isEncryptedSummary = ({ type, encrypted_content: content }: Fields): boolean =>
  typeof type === 'string' && type.includes('compaction') && typeof content === 'string';

/** Returns the tools or the system prompt that a history item defines, if any. Codex sends them as items to some models. */
export function settingsIn(item: Fields): Fields | undefined {
  if (item.type === 'additional_tools' && Array.isArray(item.tools)) return { tools: item.tools };
  const system = stringIn(fieldsIn(listIn(item.content)[0]).text);
  return isBaseInstructions(item) && system !== undefined ? { system } : undefined;
}

/** Returns the tools or system prompt that a transcript line defines. Tools added mid-conversation do not count. */
export function settingsInLine({ payload, metadata }: Fields): Fields | undefined {
  const settings = settingsIn(fieldsIn(payload));
  const { history_sequence: place } = fieldsIn(metadata);
  const isLater = typeof place === 'number' && place > 1;
  return settings?.tools && isLater ? undefined : settings;
}

/** Whether an item in the user's role was written by Codex, by a tool or by another agent. */
export function isInjected(item: Fields, { parts }: MessageView): boolean {
  if ((item.type ?? 'message') !== 'message') return true;
  const kinds = kindsOf(item);
  const isFromCodex = (kind: unknown): boolean => !/^(user\.|unknown$)/.test(stringIn(kind) ?? '');
  if (kinds.length > 0 && kinds.every(isFromCodex)) return true;
  return parts.some((part) => part.type === 'text' && INJECTED.test(part.text));
}

const contextPart = (text: string): Part => ({ type: 'other', name: 'context', text });

function withoutAppContext(part: Part): Part[] {
  const at = part.type === 'text' && /^\s*# /.test(part.text) ? part.text.indexOf(REQUEST) : -1;
  if (part.type !== 'text' || at === -1) return [part];
  const end = at + REQUEST.length;
  return [contextPart(part.text.slice(0, end)), { type: 'text', text: part.text.slice(end) }];
}

/** Marks which part of a prompt the user typed, for titles and summaries. A provider is still sent the whole prompt. */
export function promptView(whole: MessageView): MessageView {
  const parts = whole.parts.flatMap(withoutAppContext);
  return parts.length === whole.parts.length ? whole : { ...whole, parts, steps: [whole] };
}

const withFailure = (part: Part): Part =>
  part.type === 'result' && reportsFailure(textOf(part.parts)) ? { ...part, isError: true } : part;

export function itemView(item: Fields): MessageView | undefined {
  if (item.type === 'ghost_snapshot') return undefined;
  if (item.type === 'agent_message')
    return { role: 'user', parts: responsesContent(item.content, '.payload.content') };
  const view = responsesView(item, '.payload');
  if (view.role === 'tool') return { ...view, parts: view.parts.map(withFailure) };
  return view.role === 'user' ? promptView(view) : view;
}

export const historyOf = ({ replacement_history: history }: Fields): Fields[] =>
  listIn(history).filter(isFields);

const asOwnWords = (part: Part): Part =>
  part.type === 'text' ? { ...part, said: part.text } : part;

/**
 * Returns how a message that Codex kept through a compaction is shown to people and to the summariser. Codex's own rules and
 * environment notes are marked so that they are not quoted. `summary` is the compaction's summary text, or ''.
 */
function keptParts(item: Fields, view: MessageView, summary: string): readonly Part[] {
  const text = textOf(view.parts);
  const isSummary =
    kindsOf(item).includes(SUMMARY_KIND) ||
    isEncryptedSummary(item) ||
    SUMMARY_START.test(text) ||
    (summary !== '' && text.endsWith(summary));
  if (view.role === 'user' && isSummary) return view.parts;
  if (view.role === 'user' && !isInjected(item, view)) return view.parts.map(asOwnWords);
  if (text === '') return [];
  const isContext = view.role === 'user' || view.role === 'system';
  return [isContext ? contextPart(text) : { type: 'text', text: `(${view.role}) ${text}` }];
}

/** Reads the history that Codex keeps after a compaction as one message, with the individual messages in `steps`. */
export function compactedView(payload: Fields): MessageView {
  const history = historyOf(payload);
  const kept = history.flatMap((item) => {
    const view = settingsIn(item) ? undefined : tryRead(() => itemView(item));
    return view ? { item, view } : [];
  });
  const text = stringIn(payload.message) ?? '';
  const parts = kept.flatMap(({ item, view }) => keptParts(item, view, text));
  const steps = kept.flatMap(({ view }) => view.steps ?? view);
  const lacksSummary = history.length === 0 || history.some(isEncryptedSummary);
  if (text === '' || !lacksSummary) return { role: 'user', parts, steps };
  return { role: 'user', parts: [...parts, textPart(text)], steps: [...steps, userMessage(text)] };
}
