// Replaces the caller's copies of messages that have been erased since it loaded them.

import { couldBecome, isErased } from '../erased.js';
import { isJson, isSame, type Json } from './encoding.js';
import type { Stored } from './path.js';

/** Whether the part is the stored one before its erasure, or is the same tool call at a later stage. */
function currentPart(given: unknown, stored: unknown): unknown {
  if (couldBecome(given, stored)) return stored;
  const isSameCall =
    isJson(given) &&
    isJson(stored) &&
    stored.toolCallId !== undefined &&
    given.toolCallId === stored.toolCallId &&
    couldBecome(given.input, stored.input);
  return isSameCall ? { ...given, input: stored.input } : given;
}

/** Returns the caller's message with the erasures of the stored one. Parts that the caller has added since are kept. */
export function withErasures(given: Json, stored: Json | undefined): Json {
  if (!stored || given.role !== stored.role || isSame(given, stored) || !isErased(stored))
    return given;
  const field = 'parts' in stored ? 'parts' : 'content';
  const [mine, theirs] = [given[field], stored[field]];
  const content: unknown =
    Array.isArray(mine) && Array.isArray(theirs)
      ? mine.map((part, at) => currentPart(part, theirs[at]))
      : currentPart(mine, theirs);
  const merged = { ...given, [field]: content };
  const rest = { ...stored, [field]: undefined, $types: undefined };
  // Bytes in the parts that stay as the caller has them are then saved as base64, which the SDK accepts too.
  return couldBecome({ ...merged, [field]: undefined, $types: undefined }, rest)
    ? { ...stored, [field]: content }
    : merged;
}

/** Returns the texts of the erased messages among some that a caller is given. */
export const erasedIn = (messages: readonly Stored[]): Set<string> =>
  new Set(messages.flatMap(({ message }) => (isErased(message) ? JSON.stringify(message) : [])));

/** Compares a caller's messages, which have no ids, with stored ones. */
export class Copies {
  /** `loaded` has the erased messages that the caller has been given. Any other text in their place is its own edit. */
  constructor(private readonly loaded: ReadonlySet<string> = new Set()) {}

  /** Whether the caller's message is the stored one, as it is now or as it was before an erasure. */
  match(given: Json | undefined, stored: Json | undefined): boolean {
    if (!given) return false;
    return (
      isSame(given, stored) ||
      (this.isUnseenErasure(stored) && isSame(withErasures(given, stored), stored))
    );
  }

  /**
   * Applies erasures to messages that are about to replace the `stored` ones. A message that is erased whole could have been
   * any message, so a copy is recognised by its place: the first place, or beside a message that also matches.
   */
  withErasures(list: readonly Json[], stored: readonly Stored[]): Json[] {
    const erased = [...stored.keys()].filter((at) => this.isUnseenErasure(stored[at]?.message));
    const matches = (at: number, place: number): boolean =>
      this.match(list[at], stored[place]?.message);
    return list.map((message, at) => {
      const place = erased.find(
        (one) =>
          at + one === 0 ||
          (matches(at, one) && (matches(at - 1, one - 1) || matches(at + 1, one + 1))),
      );
      return withErasures(message, stored[place ?? -1]?.message);
    });
  }

  private isUnseenErasure(stored: Json | undefined): boolean {
    return isErased(stored) && !this.loaded.has(JSON.stringify(stored));
  }
}
