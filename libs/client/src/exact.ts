// JavaScript rounds 64-bit integers and reorders integer-like keys when it parses JSON. These let a
// program send and receive messages without that happening.

import { elementsOf, membersOf, RawJson } from '#json';
import { AnabranchError } from './error.js';

/** JSON text to send as it is, wherever a message, a `meta` or a state is taken. */
export interface Exact {
  readonly text: string;
}

export function exact(text: string): Exact {
  try {
    // Anything but one whole value could add fields of its own to the request.
    JSON.parse(text);
  } catch {
    throw new AnabranchError('invalid_request', 'exact() takes the text of one JSON value.');
  }
  return new RawJson(text);
}

const texts = new WeakMap<object, string>();

export function rememberText(answer: object, text: string): void {
  texts.set(answer, text);
}

export function forgetText(answer: object): void {
  texts.delete(answer);
}

/** The text that the server sent for an answer. */
export function answerText(answer: object): string {
  const text = texts.get(answer);
  if (text !== undefined) return text;
  throw new AnabranchError(
    'invalid_request',
    'Pass an answer just as the client returned it, not a copy, a part or a refreshed context.',
  );
}

/** The messages of a context, each as the text that was first sent. */
export function exactMessages(answer: { readonly messages: unknown }): Exact[] {
  const messages = membersOf(answerText(answer)).get('messages') ?? '[]';
  return Array.from(elementsOf(messages), (text) => new RawJson(text));
}
