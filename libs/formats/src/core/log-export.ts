// Exports a path as a tool's log, so that the tool resumes with the same context that the path has.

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
import { lineOf } from './lines.js';
import type { ExportedPath, Pieces } from './log.js';
import { pagesOf } from './pages.js';
import type { Source } from './source.js';
import { textOf } from './view.js';

/** A part of an export: lines converted from other formats, followed by lines already in this format. */
export interface Segment {
  readonly converted: readonly string[];
  readonly lines: readonly PlacedMessage[];
}

/** An export in two parts: lines that are written as they were imported, and the rest of the conversation. */
export interface ExportPlan {
  readonly unchanged: readonly PlacedMessage[];
  /** The entry at which the unchanged lines end. Undefined if there are none, or only a header. */
  readonly base: Entry | undefined;
  readonly rest: readonly Segment[];
}

export const isMessage = ({ message }: PlacedMessage): boolean => isShown(message);

export const idsOf = (lines: readonly PlacedMessage[]): string[] =>
  lines.flatMap(({ message }) => message.line?.id ?? []);

/** Returns the merge's time for a merged line, because a tool may resume from its log's newest leaf. */
export const newTimeOf = (entry: Entry | undefined): string | undefined =>
  entry?.merge && entry.stamp.time;

/** Decides which lines an export contains. Each format's subclass links the lines as its tool requires. */
export abstract class LogExport {
  /** The lines that the tool itself wrote on this path. */
  protected readonly own: readonly PlacedMessage[];
  private readonly stored: readonly PlacedMessage[];

  constructor(
    private readonly codec: Codec,
    protected readonly path: ExportedPath,
    /** If true, messages that Anabranch has compacted are exported in place of their summary. */
    protected readonly full: boolean,
  ) {
    this.stored = storedMessages(path.head, {});
    this.own = this.stored.filter((placed) => this.isOwn(placed));
  }

  /** Plans the export and returns its stream. A refusal is thrown here, before any of the file is sent. */
  async open(): Promise<Pieces> {
    const { path, own, full } = this;
    const { head } = path;
    const added = this.stored.find((placed) => !this.isOwn(placed) && isMessage(placed));
    const isCompacted = !full && head.path.compacted?.compaction?.job !== undefined;
    if (!added && !isCompacted) return this.asImported();

    const base = added?.entry.parent;
    const canAppend =
      base?.path.hasMainLine &&
      isInConversation(base, head) &&
      (full || base.path.compacted === head.path.compacted);
    if (!base || !canAppend || isCompacted) return this.write(await this.planFromStart());
    const unchanged = own.filter(({ entry }) => entry.depth <= base.depth);
    return this.write(await this.planAfter(unchanged, base));
  }

  protected abstract write(plan: ExportPlan): Pieces;

  /** Writes a path that contains only the tool's own lines. */
  protected asImported(): Pieces {
    return this.path.lines(this.own);
  }

  protected async planAfter(unchanged: readonly PlacedMessage[], base: Entry): Promise<ExportPlan> {
    return { unchanged, base, rest: await this.segmentsOf(this.linesAfter(base)) };
  }

  protected abstract planFromStart(): Promise<ExportPlan>;

  /** Returns the messages of the conversation after the entry `from`. */
  protected linesAfter(from: Entry | undefined): PlacedMessage[] {
    return shownBetween(from, this.path.head);
  }

  /** Returns the messages of the current context or, with `full`, of the whole conversation. */
  protected allLines(): PlacedMessage[] {
    const { head } = this.path;
    if (this.full) return this.linesAfter(undefined);
    return [...compactedMessages(head), ...this.linesAfter(compactedThrough(head))];
  }

  /** Converts messages of other formats to lines of this one. By default, only plain text can be converted. */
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

  /** Plans a file that is rewritten from its start, keeping the path's first line if that is a header. */
  protected async planWithHeader(isHeader: (line: Fields) => boolean): Promise<ExportPlan> {
    const rest = await this.segmentsOf(this.allLines());
    const first = this.own.slice(0, 1);
    const [source] = await this.path.sources(first);
    if (source) {
      const unchanged = isHeader(fieldsIn(JSON.parse(source.text))) ? first : [];
      return { unchanged, base: undefined, rest };
    }
    throw new Problem(
      'invalid_request',
      `This is no ${this.codec.name} session, and cannot become one. Leave out "format", or export it for a provider.`,
    );
  }

  /** Writes the segments. `link` returns each line's final text, and gets no entry for a converted line. */
  protected async *linked(
    segments: readonly Segment[],
    link: (line: string, entry?: Entry) => string,
  ): Pieces {
    for (const { converted, lines } of segments) {
      if (converted.length > 0) yield converted.map((line) => link(line)).join('');
      for (const page of pagesOf(lines)) {
        const bodies = await this.path.bodies(page);
        yield bodies.map((body, at) => link(lineOf(body), page[at]?.entry)).join('');
      }
    }
  }

  /** Groups lines into segments. Foreign messages are converted in runs, so calls stay with their results. */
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
