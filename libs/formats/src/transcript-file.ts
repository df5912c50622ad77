// A transcript as one JSON document: an array of messages, or an object that holds one.

import { LIMITS, Problem } from '#domain';
import { elementsOf, hasMoreElementsThan, membersOf, objectOf } from '#json';
import { OPAQUE } from './codecs.js';
import { detectFormat, logOf } from './detection.js';
import { isFields } from './fields.js';
import { checkNesting, decodeUtf8, parseJson } from './json-input.js';
import { seemsToBe } from './lookalikes.js';

/** `messages` and `input` make a request body. SWE-agent writes `history`, and tau-bench `traj`. */
const MESSAGE_LISTS = ['messages', 'input', 'history', 'traj'];
const STATE_FIELDS = ['model', 'system', 'tools'];
/** An object with more is a table, such as a vocabulary, that lay in a folder of transcripts. */
const MOST_FIELDS = 100_000;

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

export const notATranscript = (
  detail = 'The file is not a transcript. It should be a log of Claude Code, Codex, pi or OpenClaw, messages as a JSON array or as JSON Lines, or a request body.',
): Problem => new Problem('invalid_request', detail, { notATranscript: true });

/** Settings with comments are no damaged transcript. */
function checkIsJson(text: string): void {
  try {
    parseJson(text, 'The file');
  } catch (error) {
    throw text.includes('"role"') ? error : notATranscript((error as Problem).message);
  }
}

export function readTranscriptFile(bytes: Uint8Array, options: ReadOptions): TranscriptFile {
  const text = decodeUtf8(bytes, 'The file').trim();
  if (text === '') throw notATranscript('The file is empty.');
  if (/^\[\s*\]$/.test(text)) throw notATranscript('The file holds no messages.');
  checkNesting(text, 'The file', 3);
  if (text.startsWith('[')) checkCount(text);
  else if (!text.startsWith('{') || hasMoreElementsThan(text, MOST_FIELDS)) throw notATranscript();
  const { field, list, members } = checkedParts(text, options);
  const messages = [...elementsOf(list)];

  const isRequest = field === 'messages' || field === 'input';
  const hints = [formatOfRequest(field, members), options.preferredFormat];
  const values = options.format ? [] : messages.map((message): unknown => JSON.parse(message));
  if (values.length > 0 && !values.some(looksLikeMessage)) throw notATranscript();
  return {
    format: options.format ?? detectFormat(values, hints),
    field,
    messages,
    state: isRequest && members.size > 0 ? stateOfRequest(members, field) : undefined,
    ignored: isRequest ? [] : [...members.keys()],
  };
}

interface Parts {
  readonly field: string;
  readonly list: string;
  /** Those beside the list. */
  readonly members: ReadonlyMap<string, string>;
}

/** Too many messages are refused before the text is parsed. Any other fault may come from bad JSON, which is named first. */
function checkedParts(text: string, options: ReadOptions): Parts {
  let parts: Parts;
  try {
    parts = partsOf(options.format === OPAQUE ? text : chooseRun(text, options.run));
  } catch (error) {
    checkIsJson(text);
    throw error;
  }
  checkCount(parts.list);
  checkIsJson(text);
  return parts;
}

function partsOf(document: string): Parts {
  const members = document.startsWith('{') ? membersOf(document) : new Map<string, string>();
  const field = document.startsWith('[') ? '' : listIn(members);
  if (field === undefined) throw notATranscript();
  const list = members.get(field) ?? document;
  members.delete(field);
  return { field, list, members };
}

const looksLikeMessage = (value: unknown): boolean =>
  isFields(value) && ('role' in value || (logOf(value) ?? seemsToBe(value)) !== undefined);

function checkCount(list: string): void {
  if (!hasMoreElementsThan(list, LIMITS.messagesPerImport)) return;
  throw new Problem(
    'too_large',
    `The file has more than ${LIMITS.messagesPerImport} messages. Save them as JSON Lines.`,
  );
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

/** The format that the fields beside a request's messages point to. */
function formatOfRequest(field: string, siblings: ReadonlyMap<string, string>): string | undefined {
  if (field === 'input') return 'openai-responses';
  const tools: unknown = JSON.parse(siblings.get('tools') ?? 'null');
  const isAnthropic =
    siblings.has('system') ||
    siblings.has('anthropic_version') ||
    (Array.isArray(tools) && tools.some((tool) => isFields(tool) && 'input_schema' in tool));
  return isAnthropic ? 'anthropic' : undefined;
}

/** The Responses API has other names for the messages and the system prompt. */
const systemBeside = (list: string): string => (list === 'input' ? 'instructions' : 'system');

function stateOfRequest(request: ReadonlyMap<string, string>, list: string): string {
  const members = Array.from(
    request,
    ([name, value]) => [name === systemBeside(list) ? 'system' : name, value] as const,
  );
  const own = members.filter(([name]) => STATE_FIELDS.includes(name));
  const settings = members.filter(([name]) => !STATE_FIELDS.includes(name));
  return objectOf(settings.length > 0 ? [...own, ['settings', objectOf(settings)]] : own);
}

/** A request body made from this state, as far as its first message. */
export function requestOpening(state: string, format: string | undefined): string {
  const list = format === 'openai-responses' ? 'input' : 'messages';
  const members = membersOf(state);
  const fields = membersOf(members.get('settings') ?? '{}');
  for (const [name, value] of members) {
    if (STATE_FIELDS.includes(name) && value !== 'null')
      fields.set(name === 'system' ? systemBeside(list) : name, value);
  }
  fields.delete(list);
  return objectOf([...fields, [list, '[']]).slice(0, -1);
}

/** The state with a request's fields in place of its own. Whatever no request holds is kept. */
export function withRequestState(state: string, request: string): string {
  const kept = [...membersOf(state)].filter(
    ([name]) => ![...STATE_FIELDS, 'settings'].includes(name),
  );
  return objectOf([...membersOf(request), ...kept]);
}
