// Exports a branch as Copilot CLI's `events.jsonl`, in which each event's parent is the previous event.

import { randomUUID } from 'node:crypto';
import { slicesOf } from '#domain';
import { withMembers } from '#json';
import { fieldsIn, stringIn } from '../core/fields.js';
import { idsOf, LogExport, type ExportPlan } from '../core/log-export.js';
import type { Pieces } from '../core/log.js';
import { isSessionStart } from './events.js';

const idOf = (line: string): string | undefined => stringIn(fieldsIn(JSON.parse(line)).id);

export class CopilotExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(isSessionStart);
  }

  protected async *write({ unchanged, rest }: ExportPlan): Pieces {
    yield* this.path.lines(slicesOf(unchanged), false);
    const taken = new Set(idsOf(unchanged));
    const [end] = await this.path.bodies(unchanged.slice(-1));
    let last = end && idOf(Buffer.from(end).toString());
    yield* this.linked(rest, (line) => {
      const [parentId, own] = [last ?? null, idOf(line)];
      last = own === undefined || taken.has(own) ? randomUUID() : own;
      taken.add(last);
      const links = { id: JSON.stringify(last), parentId: JSON.stringify(parentId) };
      return `${withMembers(line, links)}\n`;
    });
  }
}
