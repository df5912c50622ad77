import { isatty } from 'node:tty';
import picocolors from 'picocolors';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;

// The library's own test also turns colour on wherever CI is set, pipes included. It takes over
// when given `undefined`, which is what a pipe's `isTTY` is, whatever the types say.
export const colors = picocolors.createColors(
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : isatty(1) && TERM !== 'dumb'),
);

/** Control characters, which a terminal would obey, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escaped = (character: string): string =>
  `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** A user's text, made safe to print on one line. */
export const plain = (text: string): string => text.replace(UNSAFE, escaped);

/** A user's text as indented lines, so that none of it can pass for a heading of ours. */
export const indented = (text: string): string[] =>
  text.split(/\r?\n/).map((line) => `  ${plain(line.replaceAll('\t', '    '))}`.trimEnd());

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

/** The mark says that a token vouched for the name. An unverified name cannot bring its own. */
export const actorName = ({ id, verified }: { id: string; verified: boolean }): string =>
  verified ? `✓ ${id}` : id.replace(/[✓✔]/gu, escaped);

export const shortTime = (iso: string): string => `${iso.slice(0, 10)} ${iso.slice(11, 19)}Z`;

/** For a command that the user is told to run. */
export const shellWord = (text: string): string =>
  plain(/^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** A terminal's width, or what suits a file. */
export const lineWidth = (): number =>
  process.stdout.isTTY ? Math.max(60, process.stdout.columns) : 100;

export function table(
  heading: readonly string[],
  rows: readonly (readonly string[])[],
  none: string,
): string[] {
  if (rows.length === 0) return [colors.dim(none)];
  const cells = [heading, ...rows].map((row) => row.map(plain));
  const widths = heading.map((_, at) =>
    cells.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  const [first = '', ...rest] = cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(Math.min(widths[at] ?? 0, 60)))
      .join('  ')
      .trimEnd(),
  );
  return [colors.dim(first), ...rest];
}
