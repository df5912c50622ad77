// Lines up the `[erased]` markers of a stored line with the line's original in the host's transcript.

import { ERASED, isFields } from '#formats';

/** A marker that could stand for more texts than this is not worked out. */
const MAX_CANDIDATES = 200;

/** Returns the earliest offset that each piece can have in the text, with at least one character before each. */
function earliestOffsets(text: string, pieces: readonly string[]): number[] | undefined {
  const offsets: number[] = [];
  let end = 0;
  for (const piece of pieces) {
    const at = text.indexOf(piece, end + 1);
    if (at <= end) return undefined;
    offsets.push(at);
    end = at + piece.length;
  }
  return end < text.length ? offsets : undefined;
}

/** Returns the offsets that each piece can have in the text. A list is cut short once it is too long to be of use. */
function possibleOffsets(text: string, pieces: readonly string[]): number[][] | undefined {
  const earliest = earliestOffsets(text, pieces);
  if (!earliest) return undefined;
  const possible: number[][] = [];
  let latest = text.length;
  for (const [index, piece] of [...pieces.entries()].reverse()) {
    latest = text.lastIndexOf(piece, latest - piece.length - 1);
    const offsets = [earliest[index] ?? latest];
    for (let at = offsets[0] ?? latest; at < latest && offsets.length <= MAX_CANDIDATES;)
      offsets.push((at = text.indexOf(piece, at + 1)));
    possible.push(offsets);
  }
  return possible.reverse();
}

/**
 * Returns, for each marker, the texts that it can stand for, or none if there are too many. Returns undefined if the
 * strings differ outside the markers.
 */
export function textsBehindMarkers(original: string, erased: string): string[][] | undefined {
  const [first = '', ...between] = erased.split(ERASED);
  const last = between.pop();
  if (last === undefined || !original.startsWith(first) || !original.endsWith(last))
    return undefined;
  const inner = original.slice(first.length, original.length - last.length);
  const offsets = possibleOffsets(inner, between);
  return (
    offsets &&
    [...offsets, [inner.length]].map((ends, index) => {
      const starts = offsets[index - 1]?.map((at) => at + (between[index - 1]?.length ?? 0)) ?? [0];
      if (starts.length * ends.length > MAX_CANDIDATES) return [];
      return starts.flatMap((start) =>
        ends.filter((end) => end > start).map((end) => inner.slice(start, end)),
      );
    })
  );
}

/** Yields the strings that are at the same place in two JSON values, and differ. */
export function* changedStrings(original: unknown, erased: unknown): Generator<[string, string]> {
  if (typeof original === 'string' && typeof erased === 'string') {
    if (original !== erased) yield [original, erased];
  } else if (Array.isArray(original) && Array.isArray(erased)) {
    if (original.length !== erased.length) return;
    for (const [at, value] of original.entries()) yield* changedStrings(value, erased[at]);
  } else if (isFields(original) && isFields(erased)) {
    for (const [name, value] of Object.entries(original))
      yield* changedStrings(value, erased[name]);
  }
}

/** Whether `erased` is `original` with markers in its strings. It may lack fields, as an erasure drops some. */
export function equalsOutsideMarkers(original: unknown, erased: unknown): boolean {
  if (original === erased) return true;
  if (typeof original === 'string' && typeof erased === 'string')
    return textsBehindMarkers(original, erased) !== undefined;
  if (Array.isArray(original) && Array.isArray(erased)) {
    return (
      original.length === erased.length &&
      original.every((value, at) => equalsOutsideMarkers(value, erased[at]))
    );
  }
  return (
    isFields(original) &&
    isFields(erased) &&
    Object.entries(erased).every(([name, value]) => equalsOutsideMarkers(original[name], value))
  );
}
