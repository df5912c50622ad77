// A path as a tool's log, such that the tool finds in it the context that the path has.

import {
  compactedMessages,
  compactedThrough,
  isInConversation,
  isOwnLine,
  isShown,
  Problem,
  shownBetween,
  storedMessages,
  type Entry,
  type PlacedMessage,
} from '#domain';
import type { Codec } from './codec.js';
import { fieldsIn, type Fields } from './fields.js';
import { onOneLine } from './lines.js';
import { pagesOf } from './pages.js';
import type { Source } from './source.js';
import { textOf } from './view.js';

export type Pieces = AsyncGenerator<Uint8Array | string, void>;

/** The path to export, and the means to read its messages. */
export interface ExportedPath {
  readonly head: Entry;
  /** The JSON text of the state at `head`. */
  state(): Promise<string>;
  bodies(messages: readonly PlacedMessage[]): Promise<Uint8Array[]>;
  sources(messages: readonly PlacedMessage[]): Promise<Source[]>;
  /** The lines byte for byte as they came in. `isEnd` says that no line will follow them. */
  lines(messages: readonly PlacedMessage[], isEnd?: boolean): Pieces;
}

/** What other formats' messages were converted to, and then lines that are in the format already. */
export interface Segment {
  readonly converted: readonly string[];
  readonly lines: readonly PlacedMessage[];
}

/** An export in two parts: lines that are written as they came in, and the rest of the conversation. */
export interface ExportPlan {
  readonly unchanged: readonly PlacedMessage[];
  /** The entry that the unchanged lines lead to. Undefined if they are at most a header. */
  readonly base: Entry | undefined;
  readonly rest: readonly Segment[];
}

export const isMessage = ({ message }: PlacedMessage): boolean => isShown(message);

export const idsOf = (lines: readonly PlacedMessage[]): string[] =>
  lines.flatMap(({ message }) => message.line?.id ?? []);

/** A tool may take the newest leaf for the end, so a line that a merge has moved gets a new time. */
export const newTimeOf = (entry: Entry | undefined): string | undefined =>
  entry?.merge && entry.stamp.time;

/** Decides which lines an export holds. A format's subclass links them in the way that its tool needs. */
export abstract class LogExport {
  /** The lines that the tool itself wrote on this path. */
  protected readonly own: readonly PlacedMessage[];
  private readonly stored: readonly PlacedMessage[];

  constructor(
    private readonly codec: Codec,
    protected readonly path: ExportedPath,
    /** Write what Anabranch has compacted, in place of its summary. */
    protected readonly full: boolean,
  ) {
    this.stored = storedMessages(path.head, {});
    this.own = this.stored.filter((placed) => this.isOwn(placed));
  }

  /** Whatever would be refused is refused here, before any of the file is sent. */
  async open(): Promise<Pieces> {
    const { path, own, full } = this;
    const { head } = path;
    const added = this.stored.find((placed) => !this.isOwn(placed) && isMessage(placed));
    const isCompacted = !full && head.path.compacted?.compaction?.job !== undefined;
    if (!added && !isCompacted) return this.asImported();

    const base = added?.entry.parent;
    const goesOn =
      base?.path.hasMainLine &&
      isInConversation(base, head) &&
      (full || base.path.compacted === head.path.compacted);
    if (!base || !goesOn || isCompacted) return this.write(await this.planFromStart());
    const unchanged = own.filter(({ entry }) => entry.depth <= base.depth);
    return this.write(await this.planAfter(unchanged, base));
  }

  protected abstract write(plan: ExportPlan): Pieces;

  /** For a path that holds only the tool's own lines. */
  protected asImported(): Pieces {
    return this.path.lines(this.own);
  }

  protected async planAfter(unchanged: readonly PlacedMessage[], base: Entry): Promise<ExportPlan> {
    return { unchanged, base, rest: await this.segmentsOf(this.linesAfter(base)) };
  }

  protected abstract planFromStart(): Promise<ExportPlan>;

  /** The lines of the conversation after an entry. */
  protected linesAfter(from: Entry | undefined): PlacedMessage[] {
    return shownBetween(from, this.path.head);
  }

  /** The lines of the context or, with `full`, of the whole conversation. */
  protected allLines(): PlacedMessage[] {
    const { head } = this.path;
    if (this.full) return this.linesAfter(undefined);
    return [...compactedMessages(head), ...this.linesAfter(compactedThrough(head))];
  }

  /** Messages of other formats as lines of this one. Unless a subclass does more, they must be plain text. */
  protected convert(sources: readonly Source[]): string[] {
    return sources.map(({ entry, format, view: { role, parts } }) => {
      if (role !== 'tool' && parts.every(({ type }) => type === 'text'))
        return this.codec.textMessage(role === 'assistant' ? role : 'user', textOf(parts));
      throw new Problem(
        'invalid_request',
        `${entry} is ${format} and holds more than text, so it cannot become ${this.codec.name}. Export it for a provider, or with "as" set to "messages".`,
      );
    });
  }

  /** For a log that has to start with a header: the path's first line, if that is one. */
  protected async header(isHeader: (line: Fields) => boolean): Promise<PlacedMessage[]> {
    const first = this.own.slice(0, 1);
    const [source] = await this.path.sources(first);
    if (source) return isHeader(fieldsIn(JSON.parse(source.text))) ? first : [];
    throw new Problem(
      'invalid_request',
      `This is no ${this.codec.name} session, and cannot become one. Leave out "format", or export it for a provider.`,
    );
  }

  /** Writes the segments. `link` gives each line its final text; a converted line has no entry. */
  protected async *linked(
    segments: readonly Segment[],
    link: (line: string, entry?: Entry) => string,
  ): Pieces {
    for (const { converted, lines } of segments) {
      if (converted.length > 0) yield converted.map((line) => link(line)).join('');
      for (const page of pagesOf(lines)) {
        const bodies = await this.path.bodies(page);
        const texts = bodies.map((body) => onOneLine(Buffer.from(body).toString()));
        yield texts.map((text, at) => link(text, page[at]?.entry)).join('');
      }
    }
  }

  /** Messages are converted together, even across lines that are no messages, to keep calls with their results. */
  protected async segmentsOf(
    all: readonly PlacedMessage[],
    convert: (sources: readonly Source[], isFirst: boolean) => string[] = this.convert.bind(this),
    isForeign = ({ message }: PlacedMessage): boolean => message.format !== this.codec.name,
  ): Promise<Segment[]> {
    const groups: { foreign: PlacedMessage[]; lines: PlacedMessage[] }[] = [];
    let hasOwnMessage = false;
    for (const placed of all) {
      const converts = isMessage(placed) && isForeign(placed);
      if (groups.length === 0 || (converts && hasOwnMessage)) {
        groups.push({ foreign: [], lines: [] });
        hasOwnMessage = false;
      }
      groups.at(-1)?.[converts ? 'foreign' : 'lines'].push(placed);
      hasOwnMessage ||= !converts && isMessage(placed);
    }
    const segments: Segment[] = [];
    for (const { foreign, lines } of groups) {
      const sources = await this.path.sources(foreign);
      const converted = foreign.length > 0 ? convert(sources, segments.length === 0) : [];
      segments.push({ converted, lines });
    }
    return segments;
  }

  private isOwn({ entry, message }: PlacedMessage): boolean {
    return message.format === this.codec.name && isOwnLine(entry);
  }
}
