// `/fork`, `/clone` and `pi --fork` copy entries into a new file, whose header names the original.

import { linesIn, type Fields } from '#formats';
import type { Cursor, Line, Origin } from '../kit/host.js';
import { LogFile, recordIn } from '../kit/mirror/log-file.js';
import { conversationId } from './session-file.js';

async function headerOf(file: LogFile): Promise<Fields> {
  for await (const { text } of file.linesAfter(undefined)) return recordIn(text) ?? {};
  return {};
}

/** The ids of the file's entries, up to the cursor. */
async function idsBefore(file: LogFile, { offset }: Cursor): Promise<Set<unknown>> {
  const ids = new Set<unknown>();
  for await (const line of linesIn(file.bytes(0, offset))) ids.add(recordIn(line.toString())?.id);
  return ids;
}

/** Undefined if the copy starts with none of these entries. */
async function cursorAfter(copy: LogFile, ids: Set<unknown>): Promise<Cursor | undefined> {
  let last: Line | undefined;
  for await (const line of copy.linesAfter(undefined)) {
    const record = recordIn(line.text);
    if (record?.type === 'session') continue;
    if (!ids.has(record?.id)) break;
    last = line;
  }
  const cursor = await last?.cursor();
  return cursor && { ...cursor, start: cursor.offset };
}

/** A copy in another project is a session of its own, so that the checkpoints of that project have it. */
export async function originOf(copy: LogFile): Promise<Origin | undefined> {
  const { parentSession, cwd } = await headerOf(copy);
  if (typeof parentSession !== 'string') return undefined;
  const original = new LogFile(parentSession);
  const header = await headerOf(original);
  if (typeof header.id !== 'string' || header.cwd !== cwd) return undefined;
  return {
    id: conversationId(original, header.id),
    copiedThrough: async (stored) => cursorAfter(copy, await idsBefore(original, stored)),
  };
}
