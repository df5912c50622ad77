// Streams stored messages as the pieces of a file, with the exact text that was sent.

import type { BodyRef, Entry, PlacedMessage, Session } from '#domain';
import { onOneLine, pagesOf, type ExportedPath, type Pieces, type Source } from '#formats';
import type { BodyReader } from '#session-store';
import { sourcesOf } from '../messages/provider-contexts.js';

const LINE_FEED = Buffer.from('\n');

export class StoredFiles implements ExportedPath {
  constructor(
    private readonly reader: BodyReader,
    readonly session: Session,
    readonly head: Entry,
  ) {}

  state(): Promise<string> {
    return this.reader.stateAt(this.session, this.head);
  }

  bodies(messages: readonly PlacedMessage[]): Promise<Uint8Array[]> {
    const refs = messages.map(({ message }) => message.body);
    return this.reader.bytes(this.session, refs);
  }

  async sources(messages: readonly PlacedMessage[]): Promise<Source[]> {
    return sourcesOf(messages, await this.bodies(messages));
  }

  /** Yields a JSON document. `opening` is its text up to and including the `[` of the messages. */
  async *document(opening: string, messages: readonly PlacedMessage[]): Pieces {
    yield opening;
    let separator = '';
    for (const page of pagesOf(messages)) {
      const pieces = (await this.bodies(page)).flatMap((body) => {
        const before = Buffer.from(separator);
        separator = ',';
        return [before, body];
      });
      yield Buffer.concat(pieces);
    }
    yield opening === '[' ? ']' : ']}';
  }

  /** Yields JSON Lines with the imported file's line ends, blank lines and damaged bytes. `isEnd` means no lines follow. */
  async *lines(messages: readonly PlacedMessage[], isEnd = true): Pieces {
    const last = messages.at(-1);
    let previous: PlacedMessage | undefined;
    for (const page of pagesOf(messages)) {
      const refs = page.flatMap(({ message: { body, layout } }) => [
        body,
        layout?.before,
        layout?.after,
      ]);
      const bodies = await this.reader.load(this.session, refs);
      const bytesAt = (ref: BodyRef | undefined): Buffer | undefined =>
        ref && Buffer.from(bodies.parsed(ref) as string, 'base64');

      const pieces: Uint8Array[] = [];
      for (const placed of page) {
        const { entry, message } = placed;
        const isInPlace =
          !entry.origin &&
          entry.parent?.path.storedMessages === (previous?.entry.path.storedMessages ?? 0);
        const before = isInPlace ? bytesAt(message.layout?.before) : undefined;
        if (before ?? previous) pieces.push(before ?? LINE_FEED);
        pieces.push(Buffer.from(onOneLine(bodies.text(message.body))));
        if (placed === last)
          pieces.push(
            (isEnd && isInPlace ? bytesAt(message.layout?.after) : undefined) ?? LINE_FEED,
          );
        previous = placed;
      }
      yield Buffer.concat(pieces);
    }
  }
}
