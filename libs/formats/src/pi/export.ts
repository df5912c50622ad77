// Exports a path as a log that pi can resume, in which each line's parent is the line before it.

import { randomBytes } from 'node:crypto';
import {
  conversationBetween,
  isInConversation,
  isShown,
  isUneditedSince,
  type Entry,
  type PlacedMessage,
} from '#domain';
import { withMembers } from '#json';
import { fieldsIn, type Fields } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { idsOf, LogExport, newTimeOf, type ExportPlan } from '../core/log-export.js';
import type { Pieces } from '../core/log.js';
import { systemMessageOf } from './prompt.js';

export const newEntryId = (): string => randomBytes(4).toString('hex');

/** Returns the id of the conversation's last line. Metadata lines count, since they are nodes in pi's tree. */
function leafAt(end: Entry): string | undefined {
  const counts = ({ messages: [message], compaction }: Entry): boolean =>
    message?.line?.id !== undefined &&
    (isShown(message) || compaction !== undefined || !message.line.sidechain);
  return conversationBetween(undefined, end).findLast(counts)?.messages[0]?.line?.id;
}

export class PiExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(({ type }) => type === 'session');
  }

  /** Rewrites the whole file if a message or the prompt has changed since `base`, as copied lines would be stale. */
  protected override planAfter(
    unchanged: readonly PlacedMessage[],
    base: Entry,
  ): Promise<ExportPlan> {
    const { head } = this.path;
    return isUneditedSince(base, head) && base.path.state?.logged === head.path.state?.logged
      ? super.planAfter(unchanged, base)
      : this.planFromStart();
  }

  /**
   * Builds a system line from the state, since contexts omit the stored ones. It reuses the first stored system
   * line's id, so that navigating back to it in pi is imported as a rewind to the start of this path.
   */
  private async systemLine(): Promise<Fields | undefined> {
    const { path, stamp } = this.path.head;
    if (!path.state?.logged) return undefined;
    const state = fieldsIn(JSON.parse(await this.path.state()));
    const message = systemMessageOf(state, Date.parse(stamp.time));
    const id = this.own.find(({ entry }) => entry.path.state?.logged)?.message.line?.id;
    return { type: 'message', id: id ?? newEntryId(), timestamp: stamp.time, message };
  }

  /**
   * Returns ids for the summary's lines, which are exported before the kept lines but stored after them. The last
   * takes the id of the last summarised line, so navigating back to it in pi also drops the kept lines here.
   */
  private idsInSummary(): (string | undefined)[] {
    const { compaction } = this.path.head.path.compacted ?? {};
    if (!compaction || this.full) return [];
    const last = compaction.messages.length - 1;
    return compaction.messages.map((_, at) =>
      at === last ? leafAt(compaction.through) : undefined,
    );
  }

  /**
   * Builds a line that selects the model of pi's last own reply. pi resumes with the last reply's model, so after
   * a summary, which names none, it would otherwise fall back to its default.
   */
  private async modelLine(): Promise<Fields | undefined> {
    const { head } = this.path;
    const isReply = ({ entry, message }: PlacedMessage): boolean =>
      message.role === 'assistant' && isInConversation(entry, head);
    const [reply] = await this.path.sources(this.own.filter(isReply).slice(-1));
    const { provider, model } = fieldsIn(fieldsIn(JSON.parse(reply?.text ?? '{}')).message);
    const isCurrent = model === fieldsIn(JSON.parse(await this.path.state())).model;
    if (typeof provider !== 'string' || !isCurrent) return undefined;
    const timestamp = head.stamp.time;
    return { type: 'model_change', id: newEntryId(), timestamp, provider, modelId: model };
  }

  protected async *write({ unchanged, base, rest }: ExportPlan): Pieces {
    yield* this.path.lines(unchanged, false);
    const taken = new Set(idsOf(unchanged));
    let last = base ? leafAt(base) : null;
    const system = base ? undefined : await this.systemLine();
    const summaryIds = base ? [] : this.idsInSummary();
    let namesModel = true as boolean;
    const opening = system ? [{ converted: [JSON.stringify(system)], lines: [] }] : [];
    yield* this.linked([...opening, ...rest], (line, entry) => {
      const [parent, time] = [last, newTimeOf(entry)];
      const fields = fieldsIn(JSON.parse(line));
      const isSummary = entry !== undefined && entry === this.path.head.path.compacted;
      const id = (isSummary ? summaryIds.shift() : undefined) ?? idIn(fields.id);
      const { role, provider } = fieldsIn(fields.message);
      if (role === 'assistant') namesModel = provider !== undefined;
      // A repeated id would make a cycle of parents, so the line gets a new one.
      const isTaken = id !== undefined && taken.has(id);
      last = isTaken ? newEntryId() : id;
      if (last !== undefined) taken.add(last);
      const linked = withMembers(line, {
        ...(last !== idIn(fields.id) && { id: JSON.stringify(last) }),
        ...(time !== undefined && { timestamp: JSON.stringify(time) }),
        // pi reads the system prompt from a compaction line, and ignores system lines before it.
        ...(system &&
          fields.type === 'compaction' && { systemMessage: JSON.stringify(system.message) }),
        parentId: parent === undefined ? undefined : JSON.stringify(parent),
      });
      return `${linked}\n`;
    });
    const model = namesModel ? undefined : await this.modelLine();
    if (model) yield `${JSON.stringify({ ...model, parentId: last })}\n`;
  }
}
