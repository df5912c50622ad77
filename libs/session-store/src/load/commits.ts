import { setImmediate as nextTurn } from 'node:timers/promises';
import type { KeyedRequest, SessionEvent } from '#domain';
import { MissingData } from '../records/chunks.js';
import { damaged, FILLER } from '../records/envelope.js';
import type { RecordReader } from '../records/record-reader.js';

/** A load lets the event loop run after this much metadata, because one page of records can hold thousands of entries. */
const CHARACTERS_PER_TURN = 64 * 1024;

/** The stored events of one command. */
export interface StoredCommit {
  readonly events: readonly SessionEvent[];
  readonly request: KeyedRequest | undefined;
  /** The hash of the last event. */
  readonly hash: string;
  readonly isPartial: true | undefined;
  /** The length of the events' metadata. */
  readonly characters: number;
}

/** Yields a stream's commands from a revision on. Throws at the end if any that the session still needs are missing. */
export async function* commitsFrom(
  reader: RecordReader,
  stream: string,
  from: number,
): AsyncGenerator<StoredCommit> {
  let next = from;
  let [events, characters] = [[] as SessionEvent[], 0];
  // The first revision that the stream lacks. Deleting a session removes its earlier events, so missing revisions
  // mean damage only if no `SessionDeleted` event comes after them.
  let gapAt: number | undefined;
  let sinceLastTurn = 0;

  for await (const page of reader.pages(stream, from)) {
    for (const record of page) {
      if (record.revision !== next) gapAt ??= next;
      next = record.revision + 1;
      if (record.header === FILLER) continue;
      const stored = await reader.decode(record).catch((error: unknown) => {
        if (error instanceof MissingData) return undefined;
        throw error;
      });
      if (!stored) gapAt ??= record.revision;
      else if (stored.event.type === 'SessionDeleted') [gapAt, events] = [undefined, []];
      if (!stored || gapAt !== undefined) continue;

      const { event, hash, frame } = stored;
      events.push(event);
      characters += stored.characters;
      if (!event.end) continue;
      yield { events, request: event.request, hash, isPartial: frame.more, characters };
      sinceLastTurn += characters;
      [events, characters] = [[], 0];
      if (sinceLastTurn < CHARACTERS_PER_TURN) continue;
      sinceLastTurn = 0;
      await nextTurn();
    }
  }
  if (gapAt !== undefined) throw damaged(`revision ${gapAt} is missing`);
}
