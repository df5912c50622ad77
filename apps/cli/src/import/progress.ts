import { setInterval as every } from 'node:timers/promises';
import type { Session } from '#client';
import type { ReadableFile } from '#formats';
import type { StatusLine } from '../status-line.js';

/** Rounds down to a multiple of 5%, so that redirected output gets few progress lines. */
const percent = (part: number, whole: number): string =>
  `${Math.min(95, Math.floor((20 * part) / whole) * 5)}%`;

export class ImportProgress {
  private sent = 0;
  private lines = 0;

  constructor(private readonly file: ReadableFile) {}

  async *read(): AsyncGenerator<Uint8Array> {
    [this.sent, this.lines] = [0, 1];
    for await (const chunk of this.file.chunks()) {
      this.sent += chunk.length;
      for (let at = chunk.indexOf(10); at !== -1; at = chunk.indexOf(10, at + 1)) this.lines++;
      yield chunk;
    }
  }

  async show(status: StatusLine, session: Session, signal: AbortSignal): Promise<void> {
    let before: number | undefined;
    for await (const polled of every(1000, session, { signal })) {
      const page = await polled.branches().catch(() => undefined);
      if (signal.aborted) return;
      const [latest] = page?.items.toSorted((a, b) => b.version - a.version) ?? [];
      before ??= latest?.version ?? -1;
      if (this.sent < this.file.size) status.show(`Sending, ${percent(this.sent, this.file.size)}`);
      else if (!latest || latest.version === before) status.show('Reading');
      else status.show(`Storing, ${percent(latest.messageCount, this.lines)}`);
    }
  }
}
