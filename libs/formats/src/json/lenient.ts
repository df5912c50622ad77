// Readers that tolerate JSON text that is absent or of the wrong type.

import { elementsOf, membersOf } from '#json';

/** Returns the original text of each element, or [] if the JSON is not an array. */
export const elementsIn = (json: string | undefined): string[] =>
  json?.startsWith('[') ? [...elementsOf(json)] : [];

/** Returns the original text of each member, or an empty map if the JSON is not an object. */
export const membersIn = (json: string | undefined): Map<string, string> =>
  json?.startsWith('{') ? membersOf(json) : new Map<string, string>();

/** Parses JSON, or returns undefined if the text is not valid JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
