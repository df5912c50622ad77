// Readers for JSON text that may be absent, or may not be what its format says.

import { elementsOf, membersOf } from '#json';

/** The exact text of each element, or none if the JSON is not an array. */
export const elementsIn = (json: string | undefined): string[] =>
  json?.startsWith('[') ? [...elementsOf(json)] : [];

/** The exact text of each member, or none if the JSON is not an object. */
export const membersIn = (json: string | undefined): Map<string, string> =>
  json?.startsWith('{') ? membersOf(json) : new Map<string, string>();

/** Undefined if the text is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
