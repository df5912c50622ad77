// A path as a log that pi resumes: each line hangs under the one before it.

import { randomBytes } from 'node:crypto';
import {
  conversationBetween,
  isShown,
  isUneditedSince,
  type Entry,
  type PlacedMessage,
} from '#domain';
import { withMembers } from '#json';
import { fieldsIn } from '../core/fields.js';
import { idIn } from '../core/lines.js';
import { idsOf, LogExport, newTimeOf, type ExportPlan, type Pieces } from '../core/log-export.js';

export const newEntryId = (): string => randomBytes(4).toString('hex');

/** The id of the last line of the conversation. In pi's tree, bookkeeping is a part of it. */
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

  /** Lines that are written as they came in would lack the edits that were made after them. */
  protected override planAfter(
    unchanged: readonly PlacedMessage[],
    base: Entry,
  ): Promise<ExportPlan> {
    return isUneditedSince(base, this.path.head)
      ? super.planAfter(unchanged, base)
      : this.planFromStart();
  }

  protected async *write({ unchanged, base, rest }: ExportPlan): Pieces {
    yield* this.path.lines(unchanged, false);
    const taken = new Set(idsOf(unchanged));
    let last = base ? leafAt(base) : null;
    yield* this.linked(rest, (line, entry) => {
      const [parent, time] = [last, newTimeOf(entry)];
      const id = idIn(fieldsIn(JSON.parse(line)).id);
      // A second line with the same id would make the parents a loop.
      const isTaken = id !== undefined && taken.has(id);
      last = isTaken ? newEntryId() : id;
      if (last !== undefined) taken.add(last);
      const linked = withMembers(line, {
        ...(isTaken && { id: JSON.stringify(last) }),
        ...(time !== undefined && { timestamp: JSON.stringify(time) }),
        parentId: parent === undefined ? undefined : JSON.stringify(parent),
      });
      return `${linked}\n`;
    });
  }
}
