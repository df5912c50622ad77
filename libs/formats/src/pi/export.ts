// A path as a log that pi resumes: each line hangs under the one before it.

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
import { idsOf, LogExport, newTimeOf, type ExportPlan, type Pieces } from '../core/log-export.js';
import { systemMessageOf } from './prompt.js';

export const newEntryId = (): string => randomBytes(4).toString('hex');

/** The id of the last line of the conversation. In pi's tree, bookkeeping lines count too. */
function leafAt(end: Entry): string | undefined {
  const counts = ({ messages: [message], compaction }: Entry): boolean =>
    message?.line?.id !== undefined &&
    (isShown(message) || compaction !== undefined || !message.line.sidechain);
  return conversationBetween(undefined, end).findLast(counts)?.messages[0]?.line?.id;
}

export class PiExport extends LogExport {
  protected async planFromStart(): Promise<ExportPlan> {
    const rest = await this.segmentsOf(this.allLines());
    const unchanged = await this.header(({ type }) => type === 'session');
    return { unchanged, base: undefined, rest };
  }

  /** Lines that are written as they came in would lack later edits, and later changes of the prompt. */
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
   * System lines are in no context, so a file that is written anew gets one from the state. It has the id
   * of the first stored one, so that going back to it in pi is a rewind to the start of this path.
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
   * A summary is written before the lines that it has kept, but stored after them. Its last line takes the
   * id of the last line that it stands for, so that going back to it in pi drops the kept lines here too.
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
   * pi resumes with the model of the last reply. A summary names none, so pi would fall back to its
   * default: this line names the model of the last reply that pi wrote.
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
      // A second line with the same id would make the parents a loop.
      const isTaken = id !== undefined && taken.has(id);
      last = isTaken ? newEntryId() : id;
      if (last !== undefined) taken.add(last);
      const linked = withMembers(line, {
        ...(last !== idIn(fields.id) && { id: JSON.stringify(last) }),
        ...(time !== undefined && { timestamp: JSON.stringify(time) }),
        // pi takes the prompt from a compaction, and from no line before it.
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
