import { getHeapStatistics } from 'node:v8';
import { lateResultsIn, Problem, required, type BodyRef, type PlacedMessage } from '#domain';
import {
  codecOf,
  Outliner,
  viewOf,
  type Marker,
  type Pieces,
  type Source,
  type Tail,
} from '#formats';
import { parseOnDemand } from '#json';
import { batchesOf, paced } from '#session-store';

/** Messages stay whole until this many bytes have been read, so that a context of a usual size is read only once. */
const WHOLE_BYTES = 4 * 2 ** 20;

// A conversion holds the outlines of all its messages, so its limits follow the size of the heap.
const HEAP_BYTES = getHeapStatistics().heap_size_limit;
const MAX_MESSAGES = Math.floor(HEAP_BYTES / 4096);
const MAX_CHARACTERS = Math.floor(HEAP_BYTES / 32);

/** A conversion that holds more than this may take much of the heap, so it waits for its turn. */
const LARGE = { messages: 10_000, tokens: 1_000_000, characters: 2 * WHOLE_BYTES };

export type ReadBodies = (refs: readonly BodyRef[]) => Promise<Uint8Array[]>;

const decoder = new TextDecoder();

/** Converts a stored message into the input of the renderers. */
export function sourceOf({ entry, message }: PlacedMessage, body: Uint8Array | undefined): Source {
  const { format, line } = message;
  const text = decoder.decode(required(body, 'body'));
  const view = viewOf(format, parseOnDemand(text)) ?? { role: 'user', parts: [] };
  const place = { reply: line?.reply, isEarly: line?.awaits !== undefined, hasItsPrefix: false };
  const [codec, lateResults] = [codecOf(format), lateResultsIn(entry)];
  return { entry: entry.id, format, codec, text, view, ...place, lateResults };
}

const tooLarge = (what: string): Problem =>
  new Problem(
    'too_large',
    `This server can convert at most ${what} at once. Set "maxTokens", compact the branch, or read the messages in the format that they are stored in.`,
  );

export function checkConvertible(messages: number): void {
  if (messages > MAX_MESSAGES) throw tooLarge(`${MAX_MESSAGES} messages`);
}

/** The total length of the strings in a value, at any depth. */
function charactersIn(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce<number>((sum, member) => sum + charactersIn(member), 0);
}

/** The messages of one conversion. Their media and long texts stay in the store until the result is sent. */
export class OutlinedMessages {
  private readonly outliner = new Outliner();
  /** The messages that have had tails cut off, by the number in their markers. */
  private readonly cut: PlacedMessage[] = [];
  private count = 0;
  private bytes = 0;
  private characters = 0;

  constructor(
    private readonly read: ReadBodies,
    private readonly takeTurn: () => Promise<void>,
  ) {}

  /** True if no outline differs from its message. */
  get areWhole(): boolean {
    return this.cut.length === 0;
  }

  /** Call this before holding so many messages. If they are many, it waits until no other large conversion is held. */
  async makeRoomFor(messages: number, tokens: number): Promise<void> {
    if (messages > LARGE.messages || tokens > LARGE.tokens) await this.takeTurn();
  }

  async sources(messages: readonly PlacedMessage[]): Promise<Source[]> {
    checkConvertible((this.count += messages.length));
    const sources: Source[] = [];
    for await (const batch of paced(batchesOf(messages, ({ message }) => [message.body]))) {
      if (this.characters > LARGE.characters) await this.takeTurn();
      const bodies = await this.bodiesOf(batch);
      for (const [at, placed] of batch.entries()) sources.push(this.outline(placed, bodies[at]));
    }
    return sources;
  }

  /** Yields JSON texts that were made from the outlines, with the media and long texts put back. */
  async *restored(texts: Iterable<string>): Pieces {
    const refsOf = (part: string | Marker): BodyRef[] =>
      typeof part === 'string' ? [] : [this.placed(part.message).message.body];
    let tails = new Map<number, readonly Tail[]>();
    for await (const parts of paced(batchesOf(this.partsOf(texts), refsOf))) {
      tails = await this.tailsFor(parts, tails);
      yield parts
        .map((part) =>
          typeof part === 'string' ? part : part.textFrom(tails.get(part.message) ?? []),
        )
        .join('');
    }
  }

  private outline(placed: PlacedMessage, body: Uint8Array | undefined): Source {
    const whole = sourceOf(placed, body);
    this.bytes += placed.message.body.bytes;
    const { source, tails } =
      this.bytes > WHOLE_BYTES
        ? this.outliner.outline(whole, this.cut.length)
        : { source: whole, tails: [] };
    if (tails.length > 0) this.cut.push(placed);
    // The view repeats the strings of the text, so only the longer of the two counts. The limit leaves room for both.
    this.characters += Math.max(source.text.length, charactersIn(source.view));
    if (this.characters > MAX_CHARACTERS)
      throw tooLarge(
        `${MAX_CHARACTERS} characters of tool inputs, system messages and short texts`,
      );
    return source;
  }

  private *partsOf(texts: Iterable<string>): Generator<string | Marker> {
    for (const text of texts) yield* this.areWhole ? [text] : this.outliner.split(text);
  }

  /** Reads the tails that the markers among `parts` stand for, unless they are `known`: one message may fill many batches. */
  private async tailsFor(
    parts: readonly (string | Marker)[],
    known: ReadonlyMap<number, readonly Tail[]>,
  ): Promise<Map<number, readonly Tail[]>> {
    const wanted = new Set(parts.flatMap((part) => (typeof part === 'string' ? [] : part.message)));
    const tails = new Map([...known].filter(([number]) => wanted.has(number)));
    const missing = [...wanted].filter((number) => !tails.has(number));
    const bodies = await this.bodiesOf(missing.map((number) => this.placed(number)));
    for (const [at, number] of missing.entries()) {
      const source = sourceOf(this.placed(number), bodies[at]);
      tails.set(number, this.outliner.outline(source, number).tails);
    }
    return tails;
  }

  private placed(number: number): PlacedMessage {
    return required(this.cut[number], 'message');
  }

  private bodiesOf(messages: readonly PlacedMessage[]): Promise<Uint8Array[]> {
    return this.read(messages.map(({ message }) => message.body));
  }
}
