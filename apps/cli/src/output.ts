export const printLines = (lines: readonly string[]): void => {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
};

export const warn = (line: string): void => void process.stderr.write(`warning: ${line}\n`);

/** Exits as soon as standard output is closed. Use it only in commands that may stop at any point. */
export const exitWhenOutputCloses = (): void =>
  void process.stdout.once('error', () => process.exit());
