import { membersOf, withMembers } from '#json';

export type Provider = 'anthropic' | 'openai-chat';

/** A rendered message's JSON text, and the entry that it came from (null if it came from the state). */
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

export interface RenderOptions {
  /** Set if the consumer of the Anthropic messages accepts only the roles `user` and `assistant`. */
  readonly withoutSystemRole?: true;
}

export const isBlank = (text: string): boolean => text.trim() === '';

export const quoted = (text: string): string => JSON.stringify(text);

export const textBlock = (text: string): string => JSON.stringify({ type: 'text', text });

/** Removes all but the given fields from a JSON object. Returns the same text if there is nothing to remove. */
export function withOnly(object: string, fields: readonly string[]): string {
  const others = [...membersOf(object).keys()].filter((name) => !fields.includes(name));
  return withMembers(object, Object.fromEntries(others.map((name) => [name, undefined])));
}
