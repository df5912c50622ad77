import { fieldsIn, stringIn } from '../fields.js';

/** JSON text, and the entry that it was made from, unless that was the state. */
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

export const isBlank = (text: string): boolean => text.trim() === '';

export const textBlock = (text: string): string => JSON.stringify({ type: 'text', text });

/** What one element of a state's `system` says. It may be a string, a block or a message. */
export function systemText(element: unknown): string {
  const { text, content } = fieldsIn(element);
  return stringIn(element) ?? stringIn(text) ?? stringIn(content) ?? '';
}
