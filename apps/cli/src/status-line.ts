import { colors } from '#terminal';

/** No status is shown for work that finishes sooner than this. */
const SHOW_AFTER_MS = 500;
const CLEAR_LINE = '\r\x1b[K';

/** Shows progress. A terminal gets one line that updates; other output gets a line per stage, or none with --json. */
export class StatusLine {
  private readonly began = Date.now();
  private shown = '';

  constructor(private readonly isJson: boolean) {}

  show(stage: string): void {
    const ms = Date.now() - this.began;
    if (ms < SHOW_AFTER_MS) return;
    if (process.stderr.isTTY)
      process.stderr.write(CLEAR_LINE + colors.dim(`${stage}… ${Math.round(ms / 1000)} s`));
    else if (stage !== this.shown && !this.isJson) process.stderr.write(`${stage}…\n`);
    this.shown = stage;
  }

  clear(): void {
    if (process.stderr.isTTY && this.shown !== '') process.stderr.write(CLEAR_LINE);
  }
}
