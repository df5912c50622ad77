// The transcript as a model is given it. All of its text is inside JSON strings, so none of it can
// pass for the frame.

import { estimateText, textOf, type Part } from '#formats';
import { startWithin } from '../budget.js';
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
      const about = { resultOf: short(part.ids.join()), isError: part.isError || undefined };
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
    return messages.flatMap(({ entry, role, parts, isSummary }) =>
      parts
        .flatMap((part) => describe(part) ?? [])
        .map(({ about, text }) => ({
          heading,
          about: isSummary ? { entry, earlierSummary: true } : { entry, role, ...about },
          text,
        })),
    );
  });
}

const jsonOf = ({ about, text }: Line): string => JSON.stringify({ ...about, text });

export const sizeOf = (lines: readonly Line[]): number =>
  lines.reduce((sum, { text }) => sum + text.length + 1, 0);

/** The start of a text that, as JSON, is within `tokens`. It ends between words if it can. */
function pieceOf(text: string, tokens: number): string {
  let piece = startWithin(text, tokens);
  for (let allowed = tokens; allowed > 1 && estimateText(JSON.stringify(piece)) > tokens;) {
    allowed = Math.floor(allowed * 0.8);
    piece = startWithin(piece, allowed);
  }
  const gap = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf(' '));
  return gap > piece.length / 2 ? piece.slice(0, gap + 1) : piece;
}

/** As many lines as are within `tokens`, and the rest. A line that is too long by itself is split. */
export function takePart(lines: readonly Line[], tokens: number): { part: string; rest: Line[] } {
  const taken: string[] = [];
  let left = tokens;
  for (const [at, line] of lines.entries()) {
    const isFirst = at === 0 || line.heading !== lines[at - 1]?.heading;
    const heading = isFirst && line.heading !== undefined ? `${line.heading}\n` : '';
    // Escaping only adds, so a text this long need not be escaped to see that it does not fit.
    const whole = line.text.length > tokens * 4 ? undefined : heading + jsonOf(line);
    const cost = whole === undefined ? Infinity : estimateText(`${whole}\n`);
    if (whole !== undefined && cost <= left) {
      taken.push(whole);
      left -= cost;
      continue;
    }
    const room = left - estimateText(`${heading}${jsonOf({ ...line, text: '' })}\n`);
    const isForNextPart = at > 0 && (cost <= tokens || room < tokens / 4);
    if (isForNextPart) return { part: taken.join('\n'), rest: lines.slice(at) };

    const text = pieceOf(line.text, Math.max(1, room));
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
