// A path as a tool's log, such that the tool finds in it the context that the path has.

import { randomUUID } from 'node:crypto';
import {
  compactedMessages,
  compactedThrough,
  conversationBetween,
  isInConversation,
  isOwnLine,
  isShown,
  Problem,
  shownBetween,
  storedMessages,
  type Entry,
  type PlacedMessage,
} from '#domain';
import { ClaudeCodeChain, codecOf, convertedLines, LineChain, onOneLine } from '#formats';
import { membersOf } from '#json';
import { claudeCodeLines } from './claude-code-lines.js';
import { pagesOf } from './pages.js';
import type { Pieces, StoredFiles } from './stored-files.js';

/** What other formats' messages became, and then lines of the format. */
interface Run {
  readonly converted: readonly string[];
  readonly lines: readonly PlacedMessage[];
}

/** Gives a line as it is written. One that was converted has no entry. */
type Link = (line: string, entry?: Entry) => string;

const isMessage = ({ message }: PlacedMessage): boolean => isShown(message);

const idsOf = (lines: readonly PlacedMessage[]): string[] =>
  lines.flatMap(({ message }) => message.line?.id ?? []);

function repeatsAnId(start: readonly PlacedMessage[], rest: readonly PlacedMessage[]): boolean {
  const [before, added] = [new Set(idsOf(start)), idsOf(rest)];
  return new Set([...before, ...added]).size < before.size + added.length;
}

/** A tool may take the newest leaf for the end, so a line that has been moved gets a new time. */
const timeOf = (entry: Entry | undefined): string | undefined => entry?.merge && entry.stamp.time;

export class LogExport {
  private readonly stored: readonly PlacedMessage[];
  private readonly own: readonly PlacedMessage[];

  constructor(
    private readonly files: StoredFiles,
    private readonly format: string,
    private readonly head: Entry,
  ) {
    this.stored = storedMessages(head, {});
    this.own = this.stored.filter((placed) => this.isOwn(placed));
  }

  /** Whatever would be refused is refused here, before any of the file is sent. */
  async open(full: boolean): Promise<Pieces> {
    const { files, format, head, own } = this;
    const added = this.stored.find((placed) => !this.isOwn(placed) && isMessage(placed));
    const isCompacted = !full && head.path.compacted?.compaction?.job !== undefined;
    if (!added && !isCompacted) return files.lines(own);

    const base = added?.entry.parent;
    const goesOn =
      base?.path.hasMainLine &&
      isInConversation(base, head) &&
      (full || base.path.compacted === head.path.compacted);
    if (!base || !goesOn || isCompacted) return this.afresh(full, false);
    const start = own.filter(({ entry }) => entry.depth <= base.depth);
    const rest = this.linesAfter(base, base);
    if (format === 'claude-code' && (!base.path.openCalls.isEmpty() || repeatsAnId(start, rest)))
      return this.afresh(full, true);
    return this.write(start, base, await this.runsOf(rest, false), full);
  }

  private isOwn({ entry, message }: PlacedMessage): boolean {
    return message.format === this.format && isOwnLine(entry);
  }

  private linesAfter(from: Entry | undefined, kept?: Entry): PlacedMessage[] {
    return this.format === 'claude-code'
      ? claudeCodeLines(this.head, { from, kept })
      : shownBetween(from, this.head);
  }

  /**
   * Claude Code drops a line whose id it has seen, and a call that the conversation left unanswered.
   * Converting the context as a whole repairs both.
   */
  private async afresh(full: boolean, needsRepair: boolean): Promise<Pieces> {
    const { format, head } = this;
    const lines = full
      ? this.linesAfter(undefined)
      : [...compactedMessages(head), ...this.linesAfter(compactedThrough(head))];
    const convertsAll = format === 'claude-code' && (needsRepair || repeatsAnId([], lines));
    const runs = await this.runsOf(lines, true, convertsAll);
    return this.write(await this.header(), undefined, runs, full);
  }

  /** `start` is written as it came in, and ends at `base`. */
  private async *write(
    start: readonly PlacedMessage[],
    base: Entry | undefined,
    runs: readonly Run[],
    full: boolean,
  ): Pieces {
    yield* this.files.lines(start, false);
    const last = base && this.lastLineAt(base);
    const lastId = base ? last?.messages[0]?.line?.id : null;
    if (this.format !== 'claude-code') {
      const chain = new LineChain(this.format, lastId, new Set(idsOf(start)));
      return yield* this.linked(runs, (line, entry) => `${chain.link(line, timeOf(entry))}\n`);
    }

    const chain = new ClaudeCodeChain(lastId, await this.sharedFields());
    const trailing = start.filter(({ entry }) => last && entry.depth > last.depth);
    for (const page of pagesOf(trailing.filter(({ message }) => message.line?.says === undefined)))
      for (const { text } of await this.files.sources(page)) chain.follow(text);
    const compacted = full ? undefined : this.head.path.compacted;
    const cut = compacted?.compaction?.through.depth ?? -1;
    yield* this.linked(runs, (line, entry) => {
      const isOwn = entry !== undefined && isOwnLine(entry);
      const hasItsUsage = isOwn && entry.path.compacted === compacted;
      const isCompacted = isOwn && entry.depth <= cut;
      return chain.link(line, { isOwn, hasItsUsage, isCompacted, time: timeOf(entry) });
    });
    if (this.own.length > 0) yield chain.leaf();
  }

  private async *linked(runs: readonly Run[], link: Link): Pieces {
    for (const { converted, lines } of runs) {
      if (converted.length > 0) yield converted.map((line) => link(line)).join('');
      for (const page of pagesOf(lines)) {
        const bodies = await this.files.bodies(page);
        const texts = bodies.map((body) => onOneLine(Buffer.from(body).toString()));
        yield texts.map((text, at) => link(text, page[at]?.entry)).join('');
      }
    }
  }

  /** Messages are converted together, even across lines that are no messages, to keep calls whole. */
  private async runsOf(
    all: readonly PlacedMessage[],
    startsFile: boolean,
    convertsAll = false,
  ): Promise<Run[]> {
    const groups: { foreign: PlacedMessage[]; lines: PlacedMessage[] }[] = [];
    let hasOwnMessage = false;
    for (const placed of all) {
      const isForeign = isMessage(placed) && (convertsAll || placed.message.format !== this.format);
      if (groups.length === 0 || (isForeign && hasOwnMessage)) {
        groups.push({ foreign: [], lines: [] });
        hasOwnMessage = false;
      }
      // An attachment belongs beside its message, which has no line of its own then.
      if (convertsAll && !isForeign && placed.message.line?.id !== undefined) continue;
      groups.at(-1)?.[isForeign ? 'foreign' : 'lines'].push(placed);
      hasOwnMessage ||= !isForeign && isMessage(placed);
    }
    const runs: Run[] = [];
    for (const { foreign, lines } of groups) {
      const isFirst = startsFile && runs.length === 0;
      const sources = await this.files.sources(foreign);
      const converted = foreign.length > 0 ? convertedLines(this.format, sources, isFirst) : [];
      runs.push({ converted, lines });
    }
    return runs;
  }

  private async header(): Promise<PlacedMessage[]> {
    const { header } = codecOf(this.format).log ?? {};
    if (header === undefined) return [];
    const first = this.own.slice(0, 1);
    const [source] = await this.files.sources(first);
    if (source) return membersOf(source.text).get('type') === `"${header}"` ? first : [];
    throw new Problem(
      'invalid_request',
      `This is no ${this.format} session, and cannot become one. Export as claude-code, anthropic or openai-chat.`,
    );
  }

  /** Claude Code's bookkeeping may hang beside its conversation. That of pi is a part of it. */
  private lastLineAt(end: Entry): Entry | undefined {
    const counts = ({ messages: [line], compaction }: Entry): boolean =>
      line?.line?.id !== undefined &&
      (isShown(line) || compaction !== undefined || (this.format === 'pi' && !line.line.sidechain));
    return conversationBetween(undefined, end).findLast(counts);
  }

  /** Claude Code reads from each line which session and folder it belongs to. */
  private async sharedFields(): Promise<Record<string, string>> {
    const [last] = await this.files.sources(this.own.filter(isMessage).slice(-1));
    const members = membersOf(last?.text ?? '{}');
    const cwd = members.get('cwd');
    const sessionId = members.get('sessionId') ?? JSON.stringify(randomUUID());
    return { isSidechain: 'false', sessionId, ...(cwd && { cwd }) };
  }
}
