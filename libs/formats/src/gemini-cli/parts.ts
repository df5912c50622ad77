// Reads the parts of a Gemini API message, as Gemini CLI records them.

import { FormatMismatch, objectAt, stringAt } from '../core/checks.js';
import { dataUrl, mediaKindOf, unknownBlock } from '../core/content.js';
import { fieldsIn, isAbsent, isFields, stringIn, type Fields } from '../core/fields.js';
import type { CallPart, MediaPart, Part, ResultPart } from '../core/view.js';

/** Returns the key by which a function call is matched with its response. */
export type Pairing = (callOrResponse: Fields) => unknown;

export const BY_ID: Pairing = ({ id, name }) => id ?? name;
/** Matches a function response to its call by name, for saved chats, where a response often has an id that its call lacks. */
export const BY_NAME: Pairing = ({ name }) => name;

export function callOf(call: Fields, at: string, pairing: Pairing): CallPart {
  const name = stringAt(call.name, `${at}.name`);
  const id = stringAt(pairing(call), `${at}.id`);
  return { type: 'call', id, name, input: JSON.stringify(call.args ?? {}) };
}

const mediaOf = (mimeType: unknown, url: string | undefined): MediaPart => ({
  type: 'media',
  kind: mediaKindOf(mimeType),
  url,
});

function resultOf(given: Fields, at: string, pairing: Pairing): ResultPart {
  const response = fieldsIn(given.response);
  const sole = Object.keys(response).length === 1 ? (response.output ?? response.error) : undefined;
  const files = isAbsent(given.parts) ? [] : readParts(given.parts, `${at}.parts`, pairing);
  return {
    type: 'result',
    ids: [stringAt(pairing(given), `${at}.id`)],
    isError: !isAbsent(response.error),
    parts: [{ type: 'text', text: stringIn(sole) ?? JSON.stringify(response) }, ...files],
  };
}

function partOf(value: unknown, at: string, pairing: Pairing): Part | undefined {
  const part = typeof value === 'string' ? { text: value } : objectAt(value, at);
  const { functionCall, functionResponse, inlineData, fileData } = part;
  if (isFields(functionCall)) return callOf(functionCall, `${at}.functionCall`, pairing);
  if (isFields(functionResponse))
    return resultOf(functionResponse, `${at}.functionResponse`, pairing);
  if (isFields(inlineData))
    return mediaOf(inlineData.mimeType, dataUrl(inlineData.mimeType, inlineData.data));
  if (isFields(fileData)) return mediaOf(fileData.mimeType, undefined);
  if ('text' in part) {
    const text = stringAt(part.text, `${at}.text`);
    return text === '' ? undefined : { type: part.thought ? 'reasoning' : 'text', text };
  }
  const name = Object.keys(part).find((key) => !key.startsWith('thought'));
  return name === undefined ? undefined : unknownBlock(name, part);
}

/** Reads content that is a string, a part, or a list of strings and parts. */
export function readParts(content: unknown, at: string, pairing: Pairing): Part[] {
  if (content === undefined) throw new FormatMismatch(at, 'is missing');
  const parts = Array.isArray(content)
    ? content.map((part, index) => partOf(part, `${at}[${index}]`, pairing))
    : [partOf(content, at, pairing)];
  return parts.filter((part) => part !== undefined);
}
