import { plainLines } from '#terminal';

/** Matches, and captures, the codes that `colors` writes: bold, dim and the colours of text. */
// eslint-disable-next-line no-control-regex
const COLOR_CODE = /(\x1b\[(?:1|2|22|3[1-69])m)/;

/** A file or a pipe gets the exact text. A terminal gets no control character that it would obey, except for colours. */
export function safeFor({ isTTY }: NodeJS.WriteStream, text: string): string {
  if (!isTTY) return text;
  const pieces = text.split(COLOR_CODE);
  return pieces.map((piece, at) => (at % 2 === 0 ? plainLines(piece) : piece)).join('');
}

/** Escapes a file for a terminal as it arrives, and ends it with a line feed. */
export async function* escapedFile(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let last = '\n';
  for await (const chunk of bytes) {
    const text = plainLines(decoder.decode(chunk, { stream: true }));
    if (text !== '') yield (last = text);
  }
  if (!last.endsWith('\n')) yield '\n';
}

export const printLines = (lines: readonly string[]): void => {
  if (lines.length > 0) process.stdout.write(safeFor(process.stdout, `${lines.join('\n')}\n`));
};

export const printError = (line: string): void =>
  void process.stderr.write(safeFor(process.stderr, `${line}\n`));

export const warn = (line: string): void => printError(`warning: ${line}`);

/** Exits as soon as standard output is closed. Use it only in commands that may stop at any point. */
export const exitWhenOutputCloses = (): void =>
  void process.stdout.once('error', () => process.exit());
