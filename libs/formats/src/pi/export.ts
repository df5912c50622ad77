// Exports a branch as a transcript file that the pi agent can resume, in which each line's parent is the previous line.

import { randomBytes } from 'node:crypto';
import {
  isInConversation,
  isShown,
  isUneditedSince,
  lastInConversation,
  slicesOf,
  type Entry,
  type PlacedMessage,
} from '#domain';
import { membersOf, withMembers } from '#json';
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
  return lastInConversation(end, counts)?.messages[0]?.line?.id;
}

export class PiExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(({ type }) => type === 'session');
  }

  /** Appends to the imported lines, or rewrites the whole file if a message or the system prompt was edited after `base`. */
  protected override planAfter(
    unchanged: readonly PlacedMessage[],
    base: Entry,
  ): Promise<ExportPlan> {
    const { head } = this.path;
    return isUneditedSince(base, head) && base.path.state?.logged === head.path.state?.logged
      ? super.planAfter(unchanged, base)
      : this.planFromStart();
  }

  private async inState(field: string): Promise<unknown> {
    const json = membersOf(await this.path.state()).get(field);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /**
   * Builds the transcript line that gives pi the session's system prompt and tools. The line reuses the id of the first imported
   * system line, so that if the user navigates back to it in pi, the next import rewinds to the branch's start.
   */
  private async systemLine(): Promise<Fields | undefined> {
    const { path, stamp } = this.path.head;
    if (!path.state?.logged) return undefined;
    const state = { system: await this.inState('system'), tools: await this.inState('tools') };
    const message = systemMessageOf(state, Date.parse(stamp.time));
    const id = this.own.find(({ entry }) => entry.path.state?.logged)?.message.line?.id;
    return { type: 'message', id: id ?? newEntryId(), timestamp: stamp.time, message };
  }

  /**
   * Returns the ids to export for the messages of a compaction summary. The last message takes the id of the last line that was
   * summarised, so that if the user navigates back to it in pi, the next import also drops the messages after the summary.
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
   * Builds a `model_change` line that selects the model which pi last used. pi resumes with the model of the last reply, and a
   * summary names no model, so without this line pi would fall back to its default.
   */
  private async modelLine(): Promise<Fields | undefined> {
    const { head } = this.path;
    const isReply = ({ entry, message }: PlacedMessage): boolean =>
      message.role === 'assistant' && isInConversation(entry, head);
    const last = this.own.findLast(isReply);
    const [reply] = await this.path.sources(last ? [last] : []);
    const { provider, model } = fieldsIn(fieldsIn(JSON.parse(reply?.text ?? '{}')).message);
    const isCurrent = model === (await this.inState('model'));
    if (typeof provider !== 'string' || !isCurrent) return undefined;
    const timestamp = head.stamp.time;
    return { type: 'model_change', id: newEntryId(), timestamp, provider, modelId: model };
  }

  protected async *write({ unchanged, base, rest }: ExportPlan): Pieces {
    yield* this.path.lines(slicesOf(unchanged), false);
    const taken = new Set(idsOf(unchanged));
    let last = base ? leafAt(base) : null;
    const system = base ? undefined : await this.systemLine();
    const summaryIds = base ? [] : this.idsInSummary();
    let namesModel = true as boolean;
    const opening = system ? [{ converted: [JSON.stringify(system)], lines: slicesOf([]) }] : [];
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
