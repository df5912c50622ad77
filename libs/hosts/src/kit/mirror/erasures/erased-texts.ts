// Works out which texts a stored line has lost. A wrong answer would change innocent text in new lines, so in doubt there is none.

import { isDeepStrictEqual } from 'node:util';
import type { LogEvent } from '#client';
import { ERASED, fieldsIn, listIn, readAnyway, TextEraser, textOf, viewOf } from '#formats';
import { changedStrings, textsBehindMarkers } from './markers.js';
import type { TranscriptLine } from './originals.js';

/** A message that was erased whole may have been "ok", which must not be erased from later lines. */
const MIN_WHOLE_LENGTH = 24;
/** Each candidate is tried on the whole line, so a line with more than this is not worked out. */
const MAX_TRIED = 400;

/** What a `BodiesErased` event tells about the lines that it changed. */
export interface Erasure {
  readonly entries: ReadonlySet<string>;
  readonly isByText: boolean;
  /** The sizes in bytes of the bodies that it left. */
  readonly sizes: ReadonlySet<unknown>;
  isWhole(entry: string): boolean;
}

export function erasureIn({ data, bodies }: LogEvent): Erasure {
  const isByText = data.by === 'text';
  // Erasing a text erases a message of storage format 1 whole. The findings tell which, but a long list is cut short.
  const found = listIn(fieldsIn(data.findings).found).map(fieldsIn);
  const hasWhole = found.some(({ whole }) => whole);
  const inPart = new Set(
    found.filter(({ kind, whole }) => kind === 'message' && !whole).map(({ entry }) => entry),
  );
  return {
    entries: new Set(listIn(data.entries).map(String)),
    isByText,
    sizes: new Set(listIn(bodies).map((body) => fieldsIn(body).bytes)),
    isWhole: (entry) => !isByText || (hasWhole && !inPart.has(entry)),
  };
}

export const withoutTexts = (
  json: string,
  erasers: readonly TextEraser[],
  format: string,
): string => erasers.reduce((rest, eraser) => eraser.erase(rest, format)?.json ?? rest, json);

/** Returns what the user or the model said in a line. Paths, tools' calls and results, and the host's notices recur innocently. */
export function saidIn({ record }: TranscriptLine, format: string): string[] {
  const view = viewOf(format, record);
  if (view?.role !== 'user' && view?.role !== 'assistant') return [];
  if (readAnyway(format, record).facts.line?.aside) return [];
  return view.parts
    .flatMap((part) => (part.type === 'text' ? (part.said ?? part.text).trim() : []))
    .filter(({ length }) => length >= MIN_WHOLE_LENGTH);
}

interface Comparison {
  readonly original: TranscriptLine;
  readonly stored: unknown;
  readonly format: string;
  /** The erasures of a text that changed the line, oldest first. */
  readonly erasures: readonly Erasure[];
  /** The texts that had been erased before those. */
  readonly known: readonly TextEraser[];
}

/**
 * Repeats the erasures on the original, each with the one candidate that leaves a line of the size that its event
 * records. That tells `a` and `b:c` from `a:b` and `c`, which leave the same markers in `a:b:c`.
 */
function replayed(candidates: readonly string[], comparison: Comparison): string[] {
  const { original, stored, format, erasures, known } = comparison;
  const texts: string[] = [];
  let json = withoutTexts(original.json, known, format);
  for (const { sizes } of erasures) {
    const [only, other] = candidates.flatMap((text) => {
      const erased = new TextEraser(text).erase(json, format);
      return erased?.count && sizes.has(Buffer.byteLength(erased.json)) ? { text, ...erased } : [];
    });
    if (!only || other) return [];
    texts.push(only.text);
    json = only.json;
  }
  return isDeepStrictEqual(JSON.parse(json), stored) ? texts : [];
}

const isText = (text: string): boolean => text.trim() !== '' && !text.includes(ERASED);

/** Returns the texts that erasures of a text have taken out of a line. */
export function textsErasedFrom(comparison: Comparison): string[] {
  const { original, stored, format } = comparison;
  const shown = textOf(viewOf(format, original.record)?.parts ?? []);
  const markers = [...changedStrings(original.record, stored)].flatMap(([before, after]) =>
    // An erasure also replaces whole strings that only belong with the text, such as a signature.
    after === ERASED && !shown.includes(before) ? [] : (textsBehindMarkers(before, after) ?? []),
  );
  const certain = markers.filter(({ length }) => length === 1).flat();
  const candidates = [...new Set(markers.flat())].filter(isText);
  const canReplay =
    certain.length < markers.length &&
    markers.every(({ length }) => length > 0) &&
    candidates.length <= MAX_TRIED;
  return [...certain.filter(isText), ...(canReplay ? replayed(candidates, comparison) : [])];
}
