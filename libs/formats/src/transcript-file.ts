// A transcript as one JSON document: an array of messages, or an object that holds one.

import { LIMITS, Problem } from '#domain';
import { elementsOf, hasMoreElementsThan, membersOf, objectOf, RawJson } from '#json';
import { isFields } from './fields.js';
import { checkNesting, decodeUtf8, parseJson } from './json-input.js';
import { seemsToBe } from './lookalikes.js';
import { fits, OPAQUE } from './messages.js';

/** `messages` makes a request body. SWE-agent writes `history`, and tau-bench `traj`. */
const MESSAGE_LISTS = ['messages', 'history', 'traj'];
const STATE_FIELDS = ['model', 'system', 'tools'];

export interface TranscriptFile {
  readonly format: string;
  /** Where the file holds its messages, for error messages. */
  readonly field: string;
  /** The exact JSON text of each. */
  readonly messages: readonly string[];
  /** The rest of a request body, as a state. */
  readonly state: string | undefined;
  /** Fields beside the messages that are not stored. */
  readonly ignored: readonly string[];
}

export interface ReadOptions {
  readonly format?: string;
  /** Decides when the messages fit either chat format. */
  readonly preferredFormat?: string;
  /** Which of the runs of a file that holds several, from 0. */
  readonly run?: number;
}

const refuse = (detail: string): Problem => new Problem('invalid_request', detail);

export function readTranscriptFile(bytes: Uint8Array, options: ReadOptions): TranscriptFile {
  const text = decodeUtf8(bytes, 'The file').trim();
  if (text === '') throw refuse('The file is empty.');
  checkNesting(text, 'The file', 3);
  if (text.startsWith('[')) checkCount(text);
  checkIsOneDocument(text);

  const document = options.format === OPAQUE ? text : chooseRun(text, options.run);
  const members = document.startsWith('{') ? membersOf(document) : new Map<string, string>();
  const field = document.startsWith('[') ? '' : listIn(members);
  if (field === undefined) {
    throw refuse(
      'The file is not a transcript. It should be a JSON array of messages, or a request body with "messages".',
    );
  }
  const list = members.get(field) ?? document;
  checkCount(list);
  const messages = [...elementsOf(list)];
  members.delete(field);

  const isRequest = field === 'messages';
  return {
    format: options.format ?? detectFormat(messages, members, options.preferredFormat),
    field,
    messages,
    state: isRequest && members.size > 0 ? stateOfRequest(members) : undefined,
    ignored: isRequest ? [] : [...members.keys()],
  };
}

function checkCount(list: string): void {
  if (!hasMoreElementsThan(list, LIMITS.messagesPerImport)) return;
  throw new Problem(
    'too_large',
    `The file has more than ${LIMITS.messagesPerImport} messages. Append them in parts.`,
  );
}

function checkIsOneDocument(text: string): void {
  try {
    parseJson(text, 'The file');
  } catch (error) {
    if (!/^\{.*\}\s*\n\s*\{/.test(text.slice(0, 1_000_000))) throw error;
    throw refuse(
      'The file is JSON Lines, which this version does not import. Make one JSON array of its messages, as "jq -s ." does.',
    );
  }
}

function listIn(members: ReadonlyMap<string, string>): string | undefined {
  return MESSAGE_LISTS.find((name) => members.get(name)?.startsWith('['));
}

function chooseRun(text: string, run: number | undefined): string {
  const [first] = text.startsWith('[') ? elementsOf(text) : [];
  const members = first?.startsWith('{') ? membersOf(first) : undefined;
  const runs = members && !members.has('role') && listIn(members) ? [...elementsOf(text)] : [text];
  const chosen = runs[run ?? (runs.length === 1 ? 0 : -1)];
  if (chosen !== undefined) return chosen;
  throw refuse(
    runs.length === 1
      ? 'The file holds one run. Leave out "run".'
      : `The file holds ${runs.length} runs. Choose one with "run" (--run), from 0 to ${runs.length - 1}.`,
  );
}

function detectFormat(
  texts: readonly string[],
  siblings: ReadonlyMap<string, string>,
  preferred?: string,
): string {
  const messages = texts.map((text): unknown => JSON.parse(text));
  const tools: unknown = JSON.parse(siblings.get('tools') ?? 'null');
  const isAnthropicRequest =
    siblings.has('system') ||
    siblings.has('anthropic_version') ||
    (Array.isArray(tools) && tools.some((tool) => isFields(tool) && 'input_schema' in tool));
  const chatFormats = ['openai-chat', 'anthropic'];
  const hints = [isAnthropicRequest ? 'anthropic' : undefined, preferred];

  const fitting = chatFormats.filter((format) =>
    messages.every((message) => fits(format, message)),
  );
  // When nothing fits, the likeliest format gives the most useful refusal.
  const choices = fitting.length > 0 ? fitting : chatFormats;
  const ranked = [...(fitting.length > 0 ? [] : messages.map(seemsToBe)), ...hints, ...choices];
  return ranked.find((format) => format !== undefined && choices.includes(format)) ?? 'openai-chat';
}

function stateOfRequest(members: ReadonlyMap<string, string>): string {
  const own = [...members].filter(([name]) => STATE_FIELDS.includes(name));
  const settings = [...members].filter(([name]) => !STATE_FIELDS.includes(name));
  return objectOf(settings.length > 0 ? [...own, ['settings', objectOf(settings)]] : own);
}

/** The fields that stand beside `messages` in a request body made from this state. */
export function requestFieldsOf(state: string): Record<string, RawJson> {
  const members = membersOf(state);
  const own = [...members].filter(
    ([name, value]) => STATE_FIELDS.includes(name) && value !== 'null',
  );
  const fields = [...membersOf(members.get('settings') ?? '{}'), ...own];
  return Object.fromEntries(fields.map(([name, value]) => [name, new RawJson(value)]));
}

/** The state with a request's fields in place of its own. Whatever no request holds is kept. */
export function withRequestState(state: string, request: string): string {
  const kept = [...membersOf(state)].filter(
    ([name]) => ![...STATE_FIELDS, 'settings'].includes(name),
  );
  return objectOf([...membersOf(request), ...kept]);
}
