// Formats a transcript for a prompt, and splits it over several prompts. Every line of the transcript's text is
// prefixed with `>`, so that it cannot be mistaken for a label or an instruction.

import { estimateText } from '#formats';
import { fitsInTokens, longestThatFits, safePrefix, prefixWithin } from '../budget.js';
import type { Original } from '../checks/echoes.js';

export interface Passage {
  /** The heading that names the passage's branch. */
  readonly heading?: string;
  readonly label: string;
  readonly text: string;
  /** Whether the text is the agent's reply or other input, for the check on copying. Unset if copying it is allowed. */
  readonly kind?: Original['kind'];
  /** Set when the passage is the model's own summary of one part of the transcript. */
  readonly isNote?: true;
  /** Set for a failed call, and for a call that got no result. */
  readonly problem?: { readonly entry: string; readonly isFailure: boolean };
}

const LINE_BREAK = /\r\n|[\n\v\f\r\u0085\u2028\u2029]/g;
/** Matches a token such as `<|im_end|>`, which local servers read as the end of a turn wherever it appears. */
const CONTROL_TOKEN = /<([|｜])(?=[^\s|｜]{1,40}[|｜]>)/g;
const CONTINUED = ', continued';

const escapeTokens = (text: string): string => text.toWellFormed().replace(CONTROL_TOKEN, '< $1');

/** Makes a branch or tool name safe to put in a prompt: it is shortened, put on one line, and quoted if needed. */
export function nameOf(name: string, tokens = 32): string {
  const start = escapeTokens(prefixWithin(name, tokens)).replace(LINE_BREAK, ' ');
  return /^[\w./-]+$/.test(start) ? start : JSON.stringify(start);
}

export const formatPassage = ({ label, text }: Passage): string =>
  text === '' ? label : `${label}:\n> ${escapeTokens(text).replace(LINE_BREAK, '\n> ')}`;

export const sizeOf = (passages: readonly Passage[]): number =>
  passages.reduce((sum, { text }) => sum + text.length + 1, 0);

function toWordBoundary(piece: string): string {
  const gap = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf(' '));
  return gap > piece.length / 2 ? piece.slice(0, gap + 1) : piece;
}

/** The longest prefix of a passage that fits in `tokens`, cut between words if possible. It is never empty. */
function pieceOf(passage: Passage, tokens: number): string {
  const cutAt = (length: number): string => toWordBoundary(safePrefix(passage.text, length));
  const fits = (length: number): boolean =>
    estimateText(formatPassage({ ...passage, text: cutAt(length) })) <= tokens;
  return cutAt(longestThatFits(passage.text.length, fits, tokens)) || safePrefix(passage.text, 2);
}

export const cutTo = (passage: Passage, tokens: number): Passage =>
  fitsInTokens(formatPassage(passage), tokens)
    ? passage
    : { ...passage, text: `${pieceOf(passage, tokens - 2)}…` };

/** Returns the branch heading if the passage is the first of its branch, and '' otherwise. */
function headingAt(passages: readonly Passage[], at: number): string {
  const heading = passages[at]?.heading;
  return heading === undefined || heading === passages[at - 1]?.heading ? '' : `\n${heading}\n`;
}

export const formatPassages = (passages: readonly Passage[]): string =>
  passages
    .map((passage, at) => headingAt(passages, at) + formatPassage(passage))
    .join('\n')
    .trimStart();

/** Takes as many passages as fit in `tokens`, and returns the rest too. An oversized passage is split. */
export function takePart(
  passages: readonly Passage[],
  tokens: number,
): { part: Passage[]; rest: Passage[] } {
  let left = tokens;
  for (const [at, passage] of passages.entries()) {
    const heading = estimateText(headingAt(passages, at));
    // Check the length first, because formatting the rest of a long text for every part would take quadratic time.
    const cost = fitsInTokens(passage.text, tokens)
      ? heading + estimateText(`${formatPassage(passage)}\n`)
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
