// A path as a tool's log, such that the tool finds in it the context that the path has.

import { randomUUID } from 'node:crypto';
import {
  contextOf,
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
import { codecOf, convertedLines, LineChain, onOneLine } from '#formats';
import { membersOf } from '#json';
import { pagesOf } from './pages.js';
import type { Pieces, StoredFiles } from './stored-files.js';

/** Lines of the format, or what other formats' messages became. */
type Run = { readonly lines: readonly PlacedMessage[] } | { readonly converted: readonly string[] };

const idsOf = (lines: readonly PlacedMessage[]): string[] =>
  lines.flatMap(({ message }) => message.line?.id ?? []);

function repeatsAnId(start: readonly PlacedMessage[], rest: readonly PlacedMessage[]): boolean {
  const [before, added] = [new Set(idsOf(start)), idsOf(rest)];
  return new Set([...before, ...added]).size < before.size + added.length;
}

export class LogExport {
  constructor(
    private readonly files: StoredFiles,
    private readonly format: string,
    private readonly head: Entry,
  ) {}

  /** Whatever would be refused is refused here, before any of the file is sent. */
  async open(full: boolean): Promise<Pieces> {
    const { files, format, head } = this;
    const stored = storedMessages(head, {});
    const isOwn = ({ entry, message }: PlacedMessage): boolean =>
      message.format === format && isOwnLine(entry);
    const added = stored.find((placed) => !isOwn(placed) && isShown(placed.message));
    const own = stored.filter(isOwn);
    const isCompacted = !full && head.path.compacted?.compaction?.job !== undefined;
    if (!added && !isCompacted) return files.lines(own);

    const base = added?.entry.parent;
    const goesOn =
      base?.path.hasMainLine &&
      isInConversation(base, head) &&
      (full || base.path.compacted === head.path.compacted);
    if (!base || !goesOn || isCompacted) return this.afresh(own, full, false);
    const start = own.filter(({ entry }) => entry.depth <= base.depth);
    const rest = shownBetween(base, head);
    if (format === 'claude-code' && (!base.path.openCalls.isEmpty() || repeatsAnId(start, rest)))
      return this.afresh(own, full, true);
    const runs = await this.runsOf(rest, false);
    return this.write(start, this.lastIdAt(base), runs, await this.sharedFields(start));
  }

  /**
   * Claude Code drops a line whose id it has seen, and a call that the conversation left unanswered.
   * Converting the context as a whole repairs both.
   */
  private async afresh(
    own: readonly PlacedMessage[],
    full: boolean,
    needsRepair: boolean,
  ): Promise<Pieces> {
    const { files, format, head } = this;
    const messages = full ? shownBetween(undefined, head) : contextOf(head);
    const runs =
      format === 'claude-code' && (needsRepair || repeatsAnId([], messages))
        ? [{ converted: convertedLines(format, await files.sources(messages), true) }]
        : await this.runsOf(messages, true);
    return this.write(await this.headerIn(own), null, runs, await this.sharedFields(own));
  }

  private async *write(
    start: readonly PlacedMessage[],
    lastId: string | null | undefined,
    runs: readonly Run[],
    shared: Record<string, string>,
  ): Pieces {
    yield* this.files.lines(start, false);
    const chain = new LineChain(this.format, lastId, shared, new Set(idsOf(start)));
    for (const run of runs) {
      if ('converted' in run) yield run.converted.map((line) => `${chain.link(line)}\n`).join('');
      for (const page of 'lines' in run ? pagesOf(run.lines) : []) {
        const sources = await this.files.sources(page);
        const timeOf = (at: number): string | undefined =>
          page[at]?.entry.merge && page[at].entry.stamp.time;
        yield sources
          .map(({ text }, at) => `${chain.link(onOneLine(text), timeOf(at))}\n`)
          .join('');
      }
    }
  }

  private async runsOf(messages: readonly PlacedMessage[], startsFile: boolean): Promise<Run[]> {
    const groups: PlacedMessage[][] = [];
    const isLine = (placed: PlacedMessage | undefined): boolean =>
      placed?.message.format === this.format;
    for (const placed of messages) {
      const group = groups.at(-1);
      if (group && isLine(group[0]) === isLine(placed)) group.push(placed);
      else groups.push([placed]);
    }
    const runs: Run[] = [];
    for (const lines of groups) {
      const sources = isLine(lines[0]) ? undefined : await this.files.sources(lines);
      const isFirst = startsFile && runs.length === 0;
      runs.push(sources ? { converted: convertedLines(this.format, sources, isFirst) } : { lines });
    }
    return runs;
  }

  private async headerIn(own: readonly PlacedMessage[]): Promise<PlacedMessage[]> {
    const { header } = codecOf(this.format).log ?? {};
    if (header === undefined) return [];
    const first = own.slice(0, 1);
    const [source] = await this.files.sources(first);
    if (source) return membersOf(source.text).get('type') === `"${header}"` ? first : [];
    throw new Problem(
      'invalid_request',
      `This is no ${this.format} session, and cannot become one. Export as claude-code, anthropic or openai-chat.`,
    );
  }

  /** Claude Code's bookkeeping hangs beside its conversation. That of pi is a part of it. */
  private lastIdAt(end: Entry): string | undefined {
    const counts = ({ messages: [line], compaction }: Entry): boolean =>
      line?.line?.id !== undefined &&
      (isShown(line) || compaction !== undefined || (this.format === 'pi' && !line.line.sidechain));
    return conversationBetween(undefined, end).findLast(counts)?.messages[0]?.line?.id;
  }

  /** Claude Code reads from each line which session and folder it belongs to. */
  private async sharedFields(own: readonly PlacedMessage[]): Promise<Record<string, string>> {
    if (this.format !== 'claude-code') return {};
    const [last] = await this.files.sources(
      own.filter(({ message }) => isShown(message)).slice(-1),
    );
    const members = membersOf(last?.text ?? '{}');
    const cwd = members.get('cwd');
    const sessionId = members.get('sessionId') ?? JSON.stringify(randomUUID());
    return { isSidechain: 'false', sessionId, ...(cwd && { cwd }) };
  }
}
