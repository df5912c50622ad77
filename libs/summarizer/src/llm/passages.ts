// How the record is written into a prompt, and split over several. Every line of a transcript's text
// starts with a quotation mark, so none of it can pass for a label or an instruction.

import { estimateText } from '#formats';
import { isWithin, longestThatFits, startOf, startWithin } from '../budget.js';
import type { Original } from '../checks/echoes.js';

export interface Passage {
  /** The line that names its branch. */
  readonly heading?: string;
  readonly label: string;
  readonly text: string;
  /** Absent for summaries and notes, which an answer may repeat. */
  readonly kind?: Original['kind'];
  /** The model wrote it on a part of the record. */
  readonly isNote?: true;
  /** Set on a call's failure, and on a call that got no result. */
  readonly trouble?: { readonly entry: string; readonly isFailure: boolean };
}

const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/g;
/** Local servers read a token such as `<|im_end|>` as the end of a turn, wherever it stands. */
const CONTROL_TOKEN = /<([|｜])(?=[^\s|｜]{1,40}[|｜]>)/g;
const CONTINUED = ', continued';

const inert = (text: string): string => text.toWellFormed().replace(CONTROL_TOKEN, '< $1');

/** A name for a label. It is a caller's text too, so it is short, on one line, and quoted unless plain. */
export function nameOf(name: string, tokens = 32): string {
  const start = inert(startWithin(name, tokens)).replace(LINE_BREAK, ' ');
  return /^[\w./-]+$/.test(start) ? start : JSON.stringify(start);
}

export const written = ({ label, text }: Passage): string =>
  text === '' ? label : `${label}:\n> ${inert(text).replace(LINE_BREAK, '\n> ')}`;

export const sizeOf = (passages: readonly Passage[]): number =>
  passages.reduce((sum, { text }) => sum + text.length + 1, 0);

function toLastGap(piece: string): string {
  const gap = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf(' '));
  return gap > piece.length / 2 ? piece.slice(0, gap + 1) : piece;
}

/**
 * The start of a passage's text with which the passage is within `tokens`. It ends between words if it
 * can. It has a character even if none fits, so that reading goes on.
 */
function pieceOf(passage: Passage, tokens: number): string {
  const cutAt = (length: number): string => toLastGap(startOf(passage.text, length));
  const fits = (length: number): boolean =>
    estimateText(written({ ...passage, text: cutAt(length) })) <= tokens;
  return cutAt(longestThatFits(passage.text.length, fits, tokens)) || startOf(passage.text, 2);
}

export const cutTo = (passage: Passage, tokens: number): Passage =>
  isWithin(written(passage), tokens)
    ? passage
    : { ...passage, text: `${pieceOf(passage, tokens - 2)}…` };

/** The line to write above a passage, if it is the first of its branch. */
function headingAt(passages: readonly Passage[], at: number): string {
  const heading = passages[at]?.heading;
  return heading === undefined || heading === passages[at - 1]?.heading ? '' : `\n${heading}\n`;
}

export const recordOf = (passages: readonly Passage[]): string =>
  passages
    .map((passage, at) => headingAt(passages, at) + written(passage))
    .join('\n')
    .trimStart();

/** As many passages as are within `tokens`, and the rest. One that is too long by itself is split. */
export function takePart(
  passages: readonly Passage[],
  tokens: number,
): { part: Passage[]; rest: Passage[] } {
  let left = tokens;
  for (const [at, passage] of passages.entries()) {
    const heading = estimateText(headingAt(passages, at));
    // To quote all that is left of a long text, for each of its parts, would take quadratic time.
    const cost = isWithin(passage.text, tokens)
      ? heading + estimateText(`${written(passage)}\n`)
      : Infinity;
    if (cost <= left) {
      left -= cost;
      continue;
    }
    const room = left - heading - estimateText(passage.label);
    const isForNextPart = at > 0 && (cost <= tokens || room < tokens / 4);
    if (isForNextPart) return { part: passages.slice(0, at), rest: passages.slice(at) };

    const text = pieceOf(passage, left - heading);
    const label = passage.label.endsWith(CONTINUED) ? passage.label : passage.label + CONTINUED;
    const remainder = { ...passage, label, text: passage.text.slice(text.length) };
    return {
      part: [...passages.slice(0, at), { ...passage, text }],
      rest: [...(remainder.text ? [remainder] : []), ...passages.slice(at + 1)],
    };
  }
  return { part: [...passages], rest: [] };
}
