// Exports a branch as a transcript file that Claude Code can resume.

import { randomUUID } from 'node:crypto';
import {
  firstIn,
  isOwnLine,
  isShown,
  lastInConversation,
  mapInSteps,
  mapSlices,
  slicesOf,
  type Entry,
  type PlacedMessage,
  type Steps,
} from '#domain';
import { arrayOf, membersOf } from '#json';
import { anthropicRequest } from '../anthropic/request.js';
import { onOneLine } from '../core/lines.js';
import { idsOf, isMessage, LogExport, newTimeOf, type ExportPlan } from '../core/log-export.js';
import type { Pieces } from '../core/log.js';
import type { Source } from '../core/source.js';
import { renderWith } from '../render/render.js';
import { Repairs } from '../render/repairs.js';
import { textBlock, type RequestWriter } from '../render/request.js';
import { ClaudeCodeChain } from './chain.js';
import { claudeCodeLines } from './exported-lines.js';
import { isForkId } from './forks.js';
import { claudeCodeLine } from './lines.js';

function repeatsAnId(start: readonly PlacedMessage[], rest: readonly PlacedMessage[]): boolean {
  const [before, added] = [new Set(idsOf(start)), idsOf(rest)];
  return new Set([...before, ...added]).size < before.size + added.length;
}

function* asClaudeCode(sources: readonly Source[], startsFile: boolean): Steps<string[]> {
  const repairs = new Repairs();
  const withoutSystemRole: RequestWriter = (...given) => anthropicRequest(...given, false);
  const { system, messages } = yield* renderWith(withoutSystemRole, sources, '{}', repairs);
  // Claude Code has its own system prompt, so the conversation's system prompt becomes a first user message.
  const systemPrompts = system === undefined ? [] : [`{"role":"user","content":${system}}`];
  // Rendering inserts a placeholder user message if the assistant speaks first. Only the start of the file needs that.
  const hasOpening = repairs.list().some(({ kind }) => kind === 'added_opening');
  const turns = hasOpening && !startsFile ? messages.slice(1) : messages;
  return yield* mapInSteps([...systemPrompts, ...turns.map(({ text }) => text)], (message) => {
    const members = membersOf(message);
    const role = JSON.parse(members.get('role') ?? '') as string;
    const content = onOneLine(members.get('content') ?? '');
    const needsBlocks = role === 'assistant' && content.startsWith('"');
    return claudeCodeLine(
      role,
      needsBlocks ? arrayOf([textBlock(JSON.parse(content) as string)]) : content,
    );
  });
}

/**
 * Exports a branch as a Claude Code transcript. On resuming, Claude Code drops a line with a repeated id, and a tool call without
 * a result. If the export would contain either, all its messages are rewritten as new lines, which repairs both.
 */
export class ClaudeCodeExport extends LogExport {
  // Writes the imported lines. A forked sub-agent's lines are relinked to follow the lines inherited from its parent,
  // because Claude Code would otherwise resume only the inherited lines.
  protected override async *asImported(): Pieces {
    let count = 0;
    const followsInherited = (line: PlacedMessage): boolean =>
      count++ > 0 && idsOf([line]).some(isForkId);
    const hasInherited = await this.path.run(firstIn(this.ownLines(), followsInherited));
    if (hasInherited) await this.prepareToRewrite();
    yield* hasInherited ? this.write(await this.planFromStart()) : super.asImported();
  }

  // Anthropic refuses thinking whose signature an erasure has made invalid, and Claude Code would send it on every turn.
  protected override async firstInvalid(): Promise<string | undefined> {
    const stale = await this.path.staleReasoning.all();
    if (stale.size === 0) return undefined;
    const replies = mapSlices(this.ownLines(), (slice) =>
      slice.filter(({ entry }) => stale.has(entry.id)),
    );
    for await (const page of this.path.pages(replies))
      for (const { entry, view } of await this.path.sources(page))
        if (view.parts.some(({ type }) => type === 'reasoning')) return entry;
    return undefined;
  }

  protected override async planAfter(
    unchanged: readonly PlacedMessage[],
    base: Entry,
  ): Promise<ExportPlan> {
    if (idsOf(unchanged).some(isForkId)) return this.planFromStart();
    const lines = await this.path.run(claudeCodeLines(this.path.head, { from: base, kept: base }));
    if (!base.path.openCalls.isEmpty() || repeatsAnId(unchanged, lines))
      return this.planAllConverted(await this.allLines());
    const rest = await this.segmentsOf(lines, (sources) => asClaudeCode(sources, false));
    return { unchanged, base, rest };
  }

  protected async planFromStart(): Promise<ExportPlan> {
    const lines = await this.allLines();
    if (repeatsAnId([], lines)) return this.planAllConverted(lines);
    return { unchanged: [], base: undefined, rest: await this.segmentsOf(lines, asClaudeCode) };
  }

  protected override linesAfter(from: Entry | undefined): Promise<PlacedMessage[]> {
    return this.path.run(claudeCodeLines(this.path.head, { from }));
  }

  protected async *write({ unchanged, base, rest }: ExportPlan): Pieces {
    yield* this.path.lines(slicesOf(unchanged), false);
    const last = base && lastLineAt(base);
    const lastId = base ? last?.messages[0]?.line?.id : null;
    const chain = new ClaudeCodeChain(lastId, await this.sharedFields(), idsOf(unchanged));
    const trailing = last
      ? unchanged.slice(unchanged.findLastIndex(({ entry }) => entry.depth <= last.depth) + 1)
      : [];
    const silent = trailing.filter(({ message }) => message.line?.says === undefined);
    for await (const page of this.path.pages(slicesOf(silent)))
      for (const { text } of await this.path.sources(page)) chain.follow(text);
    const compacted = this.full ? undefined : this.path.head.path.compacted;
    const cut = compacted?.compaction?.through.depth ?? -1;
    const stale = await this.path.staleReasoning.all();
    yield* this.linked(rest, (line, entry) => {
      const isOwn = entry !== undefined && isOwnLine(entry);
      const isMerged = entry?.merge !== undefined;
      const hasOriginalContext =
        isOwn && entry.path.compacted === compacted && !stale.has(entry.id);
      const isCompacted = isOwn && entry.depth <= cut;
      return chain.link(line, {
        isOwn,
        isMerged,
        hasOriginalContext,
        isCompacted,
        time: newTimeOf(entry),
      });
    });
    if (this.own.length > 0) yield chain.leaf();
  }

  private async planAllConverted(all: readonly PlacedMessage[]): Promise<ExportPlan> {
    // Attachment lines are dropped, because they refer to message lines that are about to be rewritten with new ids.
    const lines = all.filter((placed) => isMessage(placed) || !placed.message.line?.id);
    const rest = await this.segmentsOf(lines, asClaudeCode, () => true);
    return { unchanged: [], base: undefined, rest };
  }

  /** Returns the session id and working folder that Claude Code expects on every line, as JSON text. */
  private async sharedFields(): Promise<Record<string, string>> {
    const [last] = await this.path.sources(this.own.filter(isMessage).slice(-1));
    const members = membersOf(last?.text ?? '{}');
    const cwd = members.get('cwd');
    const sessionId = members.get('sessionId') ?? JSON.stringify(randomUUID());
    return { isSidechain: 'false', sessionId, ...(cwd && { cwd }) };
  }
}

/** Returns the last message or summary up to `end` that has a line id. Metadata lines may not be in the chain of parents. */
function lastLineAt(end: Entry): Entry | undefined {
  return lastInConversation(
    end,
    ({ messages: [message], compaction }) =>
      message?.line?.id !== undefined && (isShown(message) || compaction !== undefined),
  );
}
