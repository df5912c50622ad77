// Streams stored messages as the pieces of a file, with the exact text that was sent.

import type { BodyRef, Entry, PlacedMessage, Session, Slices } from '#domain';
import { onOneLine, type ExportedPath, type Pieces, type Source } from '#formats';
import { batchesIn, letOthersRun, paced, runSteps, type BodyReader } from '#session-store';
import { OutlinedMessages, sourceOf } from '../messages/outlined-messages.js';
import { StaleReasoning } from '../messages/stale-reasoning.js';

const LINE_FEED = Buffer.from('\n');

const refsOfLine = ({ message }: PlacedMessage): (BodyRef | undefined)[] => [
  message.body,
  message.layout?.before,
];

export class StoredFiles implements ExportedPath {
  readonly outlines: OutlinedMessages;
  readonly run = runSteps;
  readonly staleReasoning: StaleReasoning;

  constructor(
    private readonly reader: BodyReader,
    readonly session: Session,
    readonly head: Entry,
    takeTurn: () => Promise<void>,
  ) {
    this.outlines = new OutlinedMessages((refs) => reader.bytes(session, refs), takeTurn);
    this.staleReasoning = new StaleReasoning(reader, session, head);
  }

  state(): Promise<string> {
    return this.reader.stateAt(this.session, this.head);
  }

  pages(messages: Slices<PlacedMessage>): AsyncIterable<readonly PlacedMessage[]> {
    return paced(batchesIn(messages, refsOfLine));
  }

  async bodies(messages: readonly PlacedMessage[]): Promise<Uint8Array[]> {
    await letOthersRun();
    const refs = messages.map(({ message }) => message.body);
    return this.reader.bytes(this.session, refs);
  }

  async sources(messages: readonly PlacedMessage[]): Promise<Source[]> {
    const bodies = await this.bodies(messages);
    return messages.map((placed, at) => sourceOf(placed, bodies[at]));
  }

  /** Yields a JSON document. `opening` is its text up to and including the `[` of the messages. */
  async *document(opening: string, messages: Slices<PlacedMessage>): Pieces {
    yield opening;
    let separator = '';
    for await (const page of this.pages(messages)) {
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
  async *lines(messages: Slices<PlacedMessage>, isEnd = true): Pieces {
    let previous: PlacedMessage | undefined;
    let isInPlace = false;
    for await (const page of this.pages(messages)) {
      const bodies = await this.reader.load(this.session, page.flatMap(refsOfLine));
      const pieces: Uint8Array[] = [];
      for (const placed of page) {
        const { entry, message } = placed;
        isInPlace =
          !entry.origin &&
          entry.parent?.path.storedMessages === (previous?.entry.path.storedMessages ?? 0);
        const before = isInPlace ? message.layout?.before : undefined;
        if (before) pieces.push(Buffer.from(bodies.parsed(before) as string, 'base64'));
        else if (previous) pieces.push(LINE_FEED);
        pieces.push(Buffer.from(onOneLine(bodies.text(message.body))));
        previous = placed;
      }
      yield Buffer.concat(pieces);
    }
    const after = isEnd && isInPlace ? previous?.message.layout?.after : undefined;
    if (after) yield Buffer.from(await this.reader.string(this.session, after), 'base64');
    else if (previous) yield LINE_FEED;
  }
}
