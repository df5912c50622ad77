// Reads a transcript that is one JSON document: an array of messages, or an object that contains one.

import { LIMITS, Problem } from '#domain';
import { elementsOf, hasMoreElementsThan, membersOf } from '#json';
import { FormatMismatch } from '../core/checks.js';
import type { Conversation, DocumentReader } from '../core/document.js';
import { fieldsIn, isFields, listIn } from '../core/fields.js';
import { checkNesting, decodeUtf8, parseJson } from '../json/json-input.js';
import { detectFormat, isApiMessage, likelyCodecOf, logCodecOf } from '../read/detection.js';
import { formatOfRequest, REQUEST_LISTS, stateOfRequest } from '../read/requests.js';
import { CODECS, OPAQUE } from '../registry/codecs.js';
import { refuseUnsupportedJson } from './unsupported.js';

/** The fields that may contain the messages. SWE-agent uses `history`, and tau-bench uses `traj`. */
const MESSAGE_LISTS = [...REQUEST_LISTS, 'history', 'traj'];
/** An object with more fields is not a transcript, but a lookup table such as a tokenizer's vocabulary. */
const MAX_FIELDS = 100_000;

export interface ReadOptions {
  readonly format?: string;
  /** The format to choose when the messages are valid in several. */
  readonly preferredFormat?: string;
  /** The index, from 0, of the conversation to read from a file that contains several. */
  readonly run?: number;
}

export type Document = Conversation & { readonly format: string };

export const notATranscript = (
  detail = "The file is not a transcript. It should be an agent's log, messages as a JSON array or as JSON Lines, or a request body.",
  facts: object = {},
): Problem => new Problem('invalid_request', detail, { notATranscript: true, ...facts });

export const notOfFormat = (given: string, found: string): Problem =>
  new Problem(
    'invalid_request',
    `The file is not ${given}. It seems to be ${found}: set the format to that, or leave it out.`,
    { format: given, seemsToBe: found },
  );

export const looksLikeMessage = (value: unknown): boolean =>
  isFields(value) && ('role' in value || (logCodecOf(value) ?? likelyCodecOf(value)) !== undefined);

const listsIn = (value: unknown): unknown[][] =>
  [value, ...MESSAGE_LISTS.map((name) => fieldsIn(value)[name])].map(listIn);

const holdsApiMessages = (value: unknown): boolean =>
  listsIn(value).some((list) => list.length > 0 && list.every(isApiMessage));

/**
 * Finds the format whose document reader recognises the value. A document with a list of valid API messages could be from any
 * program, so it matches only a format that extends an API's format.
 */
export function readerOf(value: unknown): { format: string; reader: DocumentReader } | undefined {
  const codec = CODECS.find(
    ({ document, dialectOf }) => document?.owns(value) && (dialectOf ?? !holdsApiMessages(value)),
  );
  return codec?.document && { format: codec.name, reader: codec.document };
}

/** Whether the value is a whole conversation, as opposed to one of its messages. */
export function isConversation(value: unknown): boolean {
  if (readerOf(value)) return true;
  return !('role' in fieldsIn(value)) && listsIn(value).some((list) => list.some(looksLikeMessage));
}

export function readDocument(bytes: Uint8Array, options: ReadOptions): Document {
  const text = decodeUtf8(bytes, 'The file').trim();
  if (text === '') throw notATranscript('The file is empty.');
  checkNesting(text, 'The file', 3);
  const isObject = text.startsWith('{') && !hasMoreElementsThan(text, MAX_FIELDS);
  if (!isObject && !text.startsWith('[')) throw notATranscript();
  // Count the messages before parsing, because parsing too many of them could fill the heap.
  const list = listOf(text);
  if (list && hasMoreElementsThan(list.text, LIMITS.messagesPerImport)) throw tooManyMessages();

  const value = parseDocument(text);
  const match = options.format === OPAQUE ? undefined : readerOf(value);
  if (!match && options.format === undefined) refuseUnsupportedJson([value]);
  // A format that the caller names overrides the detected one if the file is a bare list, or has valid API messages.
  const isOverridden =
    (options.format ?? match?.format) !== match?.format &&
    (list?.field === '' || holdsApiMessages(value));
  const document =
    match && !isOverridden
      ? readWithReader(match, text, value, options)
      : readList(list, value, options);
  if (document.messages.length === 0 && document.state === undefined)
    throw notATranscript('The file holds no messages.', { isEmpty: true });
  return document;
}

const tooManyMessages = (): Problem =>
  new Problem(
    'too_large',
    `The file has more than ${LIMITS.messagesPerImport} messages. Save them as JSON Lines.`,
  );

/** Parses the file. Invalid JSON with no sign of messages, such as commented settings, is "not a transcript". */
function parseDocument(text: string): unknown {
  try {
    return parseJson(text, 'The file');
  } catch (error) {
    const hasMessages = /"(role|messages|chat_messages|conversations|steps)"\s*:/.test(text);
    throw hasMessages ? error : notATranscript((error as Problem).message);
  }
}

function readWithReader(
  { format, reader }: { format: string; reader: DocumentReader },
  text: string,
  value: unknown,
  { format: given = format }: ReadOptions,
): Document {
  if (given !== format) throw notOfFormat(given, format);
  try {
    const conversation = reader.read(text, value);
    const lists = [conversation, ...(conversation.alternatives ?? [])];
    const count = lists.reduce((sum, { messages }) => sum + messages.length, 0);
    if (count > LIMITS.messagesPerImport) throw tooManyMessages();
    return { ...conversation, format };
  } catch (error) {
    if (!(error instanceof FormatMismatch)) throw error;
    const field = error.field.replace(/^\./, '');
    const detail = `The file is ${format}, but ${field || 'it'} ${error.message}.`;
    throw new Problem('invalid_request', detail, { field, format });
  }
}

interface MessageList {
  /** The field that contains the list. Empty if the document is the list itself. */
  readonly field: string;
  readonly text: string;
  readonly siblings: ReadonlyMap<string, string>;
}

/** Finds the list of messages in unvalidated text. Syntax errors are left for the later parse to report. */
function listOf(document: string): MessageList | undefined {
  if (document.startsWith('[')) return { field: '', text: document, siblings: new Map() };
  try {
    const siblings = membersOf(document);
    const field = MESSAGE_LISTS.find((name) => siblings.get(name)?.startsWith('[')) ?? '';
    const text = field && siblings.get(field);
    siblings.delete(field);
    return text ? { field, text, siblings } : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function readList(list: MessageList | undefined, value: unknown, options: ReadOptions): Document {
  if (!list) throw notATranscript();
  const { field, text, siblings } = list;
  const values = listIn(field === '' ? value : fieldsIn(value)[field]);
  if (!options.format && values.length > 0 && !values.some(looksLikeMessage))
    throw notATranscript();
  const isRequest = REQUEST_LISTS.includes(field);
  const hints = [formatOfRequest(field, siblings), options.preferredFormat];
  return {
    format: options.format ?? detectFormat(values, hints),
    field,
    messages: Array.from(elementsOf(text), (message) => ({ text: message })),
    state: isRequest && siblings.size > 0 ? stateOfRequest(siblings, field) : undefined,
    ignored: isRequest ? [] : [...siblings.keys()],
  };
}
