import type { Steps } from '#domain';
import { membersOf, withMembers } from '#json';
import { fieldsIn, stringIn } from '../core/fields.js';
import type { Source } from '../core/source.js';
import type { Repairs } from './repairs.js';

/** Changes to a JSON object: each member's new JSON text, or undefined to remove it. */
export type Changes = Record<string, string | undefined>;

/** A request message's JSON text, and the id of the history entry that it came from (null if from the session's state). */
export interface Written {
  readonly entry: string | null;
  readonly text: string;
}

/** The fields of a provider's request, each as JSON text. */
export interface ProviderRequest {
  readonly system: string | undefined;
  readonly tools: readonly string[];
  readonly messages: readonly Written[];
}

/** Writes a context as one provider's request. `state` has the JSON text of each field of the state. */
export type RequestWriter = (
  sources: readonly Source[],
  state: ReadonlyMap<string, string>,
  repairs: Repairs,
) => Steps<ProviderRequest>;

export const isBlank = (text: string): boolean => text.trim() === '';

export const quoted = (text: string): string => JSON.stringify(text);

export const textBlock = (text: string): string => JSON.stringify({ type: 'text', text });

/** Removes all but the given fields from a JSON object. Returns the same text if there is nothing to remove. */
export function withOnly(object: string, fields: readonly string[]): string {
  const others = [...membersOf(object).keys()].filter((name) => !fields.includes(name));
  return withMembers(object, Object.fromEntries(others.map((name) => [name, undefined])));
}

/** Returns the text of a state's `system`, which is a string or a list of strings, blocks or messages. */
export function systemText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map(systemText).join('\n\n');
  const { text, content } = fieldsIn(value);
  return stringIn(text) ?? (content === undefined ? '' : systemText(content));
}
