// The transcript as a model is given it. All of its text is inside JSON strings, so none of it can
// pass for the frame.

import { answeredBy, estimateText, textOf, type Part } from '#formats';
import { isWithin, longestThatFits, startOf, startWithin } from '../budget.js';
import type { Thread } from '../summarizer.js';

export interface Line {
  /** The line that names its branch. */
  readonly heading?: string;
  readonly about: Readonly<Record<string, unknown>>;
  readonly text: string;
}

/** Ids and names are a caller's text too, and only `text` can be split. */
const short = (name: string): string => startWithin(name, 32);

function describe(part: Part): Omit<Line, 'heading'> | undefined {
  switch (part.type) {
    case 'reasoning':
      return undefined;
    case 'call':
      return { about: { call: short(part.name), id: short(part.id) }, text: part.input };
    case 'result': {
      const about = {
        resultOf: short(answeredBy(part)),
        isError: part.isError || undefined,
        isRunning: part.isRunning,
      };
      return { about, text: part.parts.map((inner) => describe(inner)?.text ?? '').join('\n') };
    }
    case 'media':
      return { about: {}, text: textOf([part]) };
    default:
      return { about: {}, text: part.text };
  }
}

export function linesOf(threads: readonly Thread[]): Line[] {
  return threads.flatMap(({ branch, title, messages }) => {
    const heading = JSON.stringify({ branch, title: title && startWithin(title, 100) });
    return messages.flatMap(({ entry, role, parts, isSummary, isInjected }) =>
      parts
        .flatMap((part) => describe(part) ?? [])
        .map(({ about, text }) => ({
          heading,
          about: isSummary
            ? { entry, earlierSummary: true }
            : { entry, role: isInjected ? 'harness' : role, ...about },
          text,
        })),
    );
  });
}

const jsonOf = ({ about, text }: Line): string => JSON.stringify({ ...about, text });

export const sizeOf = (lines: readonly Line[]): number =>
  lines.reduce((sum, { text }) => sum + text.length + 1, 0);

function toLastGap(piece: string): string {
  const gap = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf(' '));
  return gap > piece.length / 2 ? piece.slice(0, gap + 1) : piece;
}

/**
 * The start of a line's text with which the line is within `tokens`. It ends between words if it can.
 * It has a character even if none fits, so that reading goes on.
 */
function pieceOf(heading: string, line: Line, tokens: number): string {
  const cutAt = (length: number): string => toLastGap(startOf(line.text, length));
  const fits = (length: number): boolean =>
    estimateText(heading + jsonOf({ ...line, text: cutAt(length) })) <= tokens;
  return cutAt(longestThatFits(line.text.length, fits, tokens)) || startOf(line.text, 2);
}

/** As many lines as are within `tokens`, and the rest. A line that is too long by itself is split. */
export function takePart(lines: readonly Line[], tokens: number): { part: string; rest: Line[] } {
  const taken: string[] = [];
  let left = tokens;
  for (const [at, line] of lines.entries()) {
    const isFirst = at === 0 || line.heading !== lines[at - 1]?.heading;
    const heading = isFirst && line.heading !== undefined ? `${line.heading}\n` : '';
    // To escape all that is left of a long text, for each of its parts, would take quadratic time.
    const whole = isWithin(line.text, tokens) ? heading + jsonOf(line) : undefined;
    const cost = whole === undefined ? Infinity : estimateText(`${whole}\n`);
    if (whole !== undefined && cost <= left) {
      taken.push(whole);
      left -= cost;
      continue;
    }
    const room = left - estimateText(`${heading}${jsonOf({ ...line, text: '' })}\n`);
    const isForNextPart = at > 0 && (cost <= tokens || room < tokens / 4);
    if (isForNextPart) return { part: taken.join('\n'), rest: lines.slice(at) };

    const text = pieceOf(heading, line, left);
    const remainder = {
      ...line,
      about: { ...line.about, continued: true },
      text: line.text.slice(text.length),
    };
    taken.push(heading + jsonOf({ ...line, text }));
    return {
      part: taken.join('\n'),
      rest: [...(remainder.text ? [remainder] : []), ...lines.slice(at + 1)],
    };
  }
  return { part: taken.join('\n'), rest: [] };
}
