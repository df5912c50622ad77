// Exports a branch in a form that Gemini CLI reads: a session in JSON Lines, or a saved chat.

import { randomUUID } from 'node:crypto';
import { firstIn, slicesOf, storedSlices } from '#domain';
import { withMembers } from '#json';
import type { Codec } from '../core/codec.js';
import { fieldsIn } from '../core/fields.js';
import { LogExport, type ExportPlan } from '../core/log-export.js';
import type { ExportedPath, Pieces } from '../core/log.js';
import { textOf } from '../core/view.js';
import { isContent, isHeader } from './records.js';
import { viewOfRecord } from './view.js';

class SessionExport extends LogExport {
  protected planFromStart(): Promise<ExportPlan> {
    return this.planWithHeader(isHeader);
  }

  /** Writes the file. Merged and repeated messages get new ids, since in Gemini CLI a repeated id overwrites a message. */
  protected async *write({ unchanged, rest }: ExportPlan): Pieces {
    yield* this.path.lines(slicesOf(unchanged), false);
    const taken = new Set<unknown>();
    yield* this.linked(rest, (line, entry) => {
      const { id } = fieldsIn(JSON.parse(line));
      const mayRepeat = entry?.merge !== undefined || taken.has(id);
      taken.add(id);
      return `${mayRepeat ? withMembers(line, { id: JSON.stringify(randomUUID()) }) : line}\n`;
    });
  }
}

/** Converts a Gemini CLI session message, such as a summary, to the Gemini API `Content` object that saved chats use. */
function asContent(line: string): string {
  const record = fieldsIn(JSON.parse(line));
  if (isContent(record)) return line;
  const { role, parts = [] } = viewOfRecord(record) ?? {};
  const text = textOf(parts);
  return JSON.stringify({ role: role === 'assistant' ? 'model' : 'user', parts: [{ text }] });
}

class SavedChatExport extends LogExport {
  protected async planFromStart(): Promise<ExportPlan> {
    return { unchanged: [], base: undefined, rest: await this.segmentsOf(await this.allLines()) };
  }

  override async open(): Promise<Pieces> {
    await this.prepareToRewrite();
    return this.write(await this.planFromStart());
  }

  protected async *write({ rest }: ExportPlan): Pieces {
    yield '{"history":[';
    let count = 0;
    yield* this.linked(rest, (line) => `${count++ > 0 ? ',' : ''}${asContent(line)}`);
    yield ']}\n';
  }
}

export async function exportSession(
  codec: Codec,
  path: ExportedPath,
  full: boolean,
): Promise<Pieces> {
  const placed = await path.run(firstIn(storedSlices(path.head), () => true));
  const [first] = await path.sources(placed ? [placed] : []);
  const isSavedChat = first?.format === codec.name && isContent(fieldsIn(JSON.parse(first.text)));
  return new (isSavedChat ? SavedChatExport : SessionExport)(codec, path, full).open();
}
