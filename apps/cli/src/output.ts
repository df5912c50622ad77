export const printLines = (lines: readonly string[]): void => {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
};

export const warn = (line: string): void => void process.stderr.write(`warning: ${line}\n`);

/** For a command whose only work is its output, and which could go on for long. */
export const exitWhenOutputCloses = (): void =>
  void process.stdout.once('error', () => process.exit());
