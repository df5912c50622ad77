// Writes pi's session files: a header, and then entries that each name their parent. The last entry is the leaf.

import { randomBytes, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { isFields, type Fields } from '#formats';
import { withMembers } from '#json';
import { usageError } from '#terminal';
import type { Prepared, Target } from '../kit/conversation.js';
import { exportedLines, LogFile } from '../kit/mirror/log-file.js';
import { LEAF_MARKER } from './extension/leaf.js';

export const FORMAT = 'pi';

const FILE_VERSION = 3;

interface Line {
  readonly text: string;
  readonly record: Fields;
}

/** Builds a conversation's id from its file's name, plus pi's session id if the name lacks it and so may not be unique. */
export const conversationId = ({ name }: LogFile, sessionId: string): string =>
  name.endsWith(`_${sessionId}`) ? name : `${name}_${sessionId}`;

function entryUnder(parentId: unknown, fields: Fields): Fields {
  const timestamp = new Date().toISOString();
  return { ...fields, id: randomBytes(4).toString('hex'), parentId: parentId ?? null, timestamp };
}

/**
 * Returns the lines that end a new pi session file: the last exported line, and a line that names the session. pi makes the
 * file's last line the parent of the next line that it writes, and the store reads a parent from the middle of a branch as
 * a rewind. So the exported line goes last only if it is also the branch's last line (`isAtEnd`). Otherwise the file ends
 * with a `marker` line. The store does not know the marker's parent, and so appends the marker at the branch's end.
 */
function endingOf(
  last: Line,
  isAtEnd: boolean,
  name: string,
): { lines: string[]; marker?: string } {
  const { text, record } = last;
  if (isAtEnd && record.type === 'session_info')
    return { lines: [withMembers(text, { name: JSON.stringify(name) })] };
  const named = entryUnder(isAtEnd ? record.parentId : record.id, { type: 'session_info', name });
  if (isAtEnd) return { lines: [JSON.stringify(named), text] };
  const marker = entryUnder(named.id, { type: 'custom', customType: LEAF_MARKER });
  return { lines: [text, JSON.stringify(named)], marker: JSON.stringify(marker) };
}

/** Writes a new session file for the project `cwd` into pi's session folder, with a name in pi's own pattern. */
export async function writeSessionFile(
  { session, entry, title }: Target,
  folder: string,
  cwd: string,
): Promise<Prepared> {
  const header = { id: randomUUID(), timestamp: new Date().toISOString(), cwd };
  const [end] = (await session.messages({ ref: entry, last: 1 })).messages;
  let unstoredBytes = 0;

  async function* lines(): AsyncGenerator<string> {
    let last: Line | undefined;
    let version: unknown = FILE_VERSION;
    for await (const line of exportedLines(session, entry, FORMAT)) {
      if (line.record.type === 'session') ({ version } = line.record);
      else {
        yield last?.text ?? JSON.stringify({ type: 'session', version, ...header });
        last = line;
      }
    }
    if (!last)
      throw usageError('There is no conversation at that point. To start afresh, use /new.');
    const ending = endingOf(last, isFields(end) && end.id === last.record.id, title);
    yield* ending.lines;
    if (ending.marker === undefined) return;
    unstoredBytes = Buffer.byteLength(`${ending.marker}\n`);
    yield ending.marker;
  }

  const path = join(folder, `${header.timestamp.replace(/[:.]/g, '-')}_${header.id}.jsonl`);
  const file = await LogFile.create(path, lines());
  const start = (await file.size()) - unstoredBytes;
  const cursor = await file.cursorAt(start, start);
  return { id: file.name, load: path, cursor, discard: () => file.remove() };
}
