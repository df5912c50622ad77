// Changes to a text, given by position, so that every other character stays as it is.

import { joined, type Span } from '#json';
import { ERASED } from '../core/structure.js';

export interface Edit extends Span {
  readonly text: string;
  /** Set if the edit replaces an encoded text file with one that is still valid. */
  readonly isReencoded?: boolean;
}

export const erasing = ({ start, end }: Span): Edit => ({ start, end, text: ERASED });

/** The form of `ERASED` that keeps apart two names of one object which would otherwise be equal. */
export const numbered = (number: number): string => `[erased ${number}]`;

const MARKER = /\[erased(?: \d{1,7})?\]/y;
const LONGEST_MARKER = numbered(9_999_999).length;

/** Finds the marker of an earlier erasure that the character at `at` is part of. */
function markerAround(text: string, at: number): Span | undefined {
  let start = at;
  while (start > 0 && start > at - LONGEST_MARKER && text[start] !== '[') start--;
  if (text[start] !== '[') return undefined;
  MARKER.lastIndex = start;
  return MARKER.test(text) && MARKER.lastIndex > at ? { start, end: MARKER.lastIndex } : undefined;
}

/** Returns the edit that erases a match, with any marker that it overlaps. Undefined if the match is inside a marker. */
export function erasingMatch(text: string, { start, end }: Span): Edit | undefined {
  const first = markerAround(text, start);
  if (first && first.end >= end) return undefined;
  return erasing({ start: first?.start ?? start, end: markerAround(text, end - 1)?.end ?? end });
}

/** Sorts edits, and makes one of any that overlap. */
export function merged(edits: Edit[]): Edit[] {
  const result: Edit[] = [];
  for (const edit of edits.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (!last || last.end <= edit.start) result.push(edit);
    else result[result.length - 1] = erasing({ ...last, end: Math.max(last.end, edit.end) });
  }
  return result;
}

function* piecesOf(text: string, edits: Iterable<Edit>, { start, end }: Span): Generator<string> {
  let at = start;
  for (const edit of edits) {
    yield text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  yield text.slice(at, end);
}

/** Returns the part `within` of a text, with edits that are sorted and inside that part. */
export const applied = (
  text: string,
  edits: Iterable<Edit>,
  within: Span = { start: 0, end: text.length },
): string => joined(piecesOf(text, edits, within));
