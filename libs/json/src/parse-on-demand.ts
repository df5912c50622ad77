import { parsesToMoreThan } from './parsed-size.js';
import { elementsOf, hasMoreElementsThan, membersOf } from './spans.js';

const PARSED_AT_ONCE_BYTES = 16 * 2 ** 20;
const MOST_GETTERS = 1000;
/** Each level scans its text again, so only the first few are put off. */
const LEVELS = 4;

function parseFrom(text: string, level: number): unknown {
  const isWorthPuttingOff =
    level < LEVELS &&
    parsesToMoreThan(text, PARSED_AT_ONCE_BYTES) &&
    !hasMoreElementsThan(text, MOST_GETTERS);
  if (!isWorthPuttingOff) return JSON.parse(text);
  const isArray = text.trimStart().startsWith('[');
  const container = isArray ? [] : {};
  for (const [name, json] of isArray ? [...elementsOf(text)].entries() : membersOf(text)) {
    let parsed: { value: unknown } | undefined;
    const get = (): unknown => (parsed ??= { value: parseFrom(json, level + 1) }).value;
    Object.defineProperty(container, name, { get, enumerable: true });
  }
  return container;
}

/**
 * Parses valid JSON into a value for reading. In a text with very many keys or values, a member is parsed only when it
 * is read, so that a huge one which the reader has no use for takes no memory.
 */
export const parseOnDemand = (text: string): unknown => parseFrom(text, 0);
