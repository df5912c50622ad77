// A provider signs reasoning together with the context that it was sent. An append does not say whether that context was
// trimmed (had old turns dropped to fit a token limit), so reads record it in a stream beside the session's. Each
// trimmed read writes a record there, and so does the first untrimmed read after it.

import { entryNumber, isOnPath, type Entry, type EntryId, type Session } from '#domain';
import type { EventLog } from '#event-log';
import type { Chunks } from '../records/chunks.js';
import { rethrowAsProblem } from '../records/log-problems.js';
import { readsStream } from '../records/streams.js';

const NOTES_PER_PAGE = 32;

interface Note {
  /** The head of the context that was read. */
  readonly entry: EntryId;
  readonly trimmed: boolean;
}

const streamOf = ({ key, deletions }: Session): string => readsStream(key, deletions.length);

export class TrimmedReads {
  constructor(
    private readonly log: EventLog,
    private readonly chunks: Chunks,
  ) {}

  /** Whether the context had old turns dropped to fit a token limit when it was last read, at `head` or at an ancestor. */
  async wasTrimmed(session: Session, head: Entry): Promise<boolean> {
    return (await this.lastNote(session, head))?.trimmed ?? false;
  }

  /** Records whether a read dropped old turns. A `head` read both ways counts as trimmed, as a reply may be to either read. */
  async record(session: Session, head: Entry, trimmed: boolean): Promise<void> {
    const last = await this.lastNote(session, head);
    const isKnown = last?.trimmed ? last.entry === head.id : !trimmed;
    if (isKnown) return;
    const note = Buffer.from(JSON.stringify({ entry: head.id, trimmed } satisfies Note));
    await this.chunks.write(streamOf(session), note).catch(rethrowAsProblem);
  }

  private async lastNote(session: Session, head: Entry): Promise<Note | undefined> {
    for await (const note of this.newestFirst(streamOf(session))) {
      const entry = session.entries.get(entryNumber(note.entry));
      if (entry && isOnPath(entry, head)) return note;
    }
    return undefined;
  }

  private async *newestFirst(stream: string): AsyncGenerator<Note> {
    let end = (await this.log.lastRevision(stream).catch(rethrowAsProblem)) + 1;
    while (end > 0) {
      const start = Math.max(0, end - NOTES_PER_PAGE);
      const revisions = Array.from({ length: end - start }, (_, at) => start + at);
      const records = await this.log.fetch(stream, revisions).catch(rethrowAsProblem);
      // Empty records are skipped. Deleting the session leaves one in this stream.
      for (const { payload } of records.reverse())
        if (payload.length > 0) yield JSON.parse(Buffer.from(payload).toString()) as Note;
      end = start;
    }
  }
}
