// pi's session files: a header, and then entries that each name their parent. The last entry is the leaf.

import { randomBytes, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Fields } from '#formats';
import { withMembers } from '#json';
import type { Prepared, Target } from '../kit/host.js';
import { exportedLines, LogFile } from '../kit/mirror/log-file.js';

export const FORMAT = 'pi';

const FILE_VERSION = 3;

/** pi puts a session's id in its file's name. A name that the user chose may be in use in other folders too. */
export const conversationId = ({ name }: LogFile, sessionId: string): string =>
  name.endsWith(`_${sessionId}`) ? name : `${name}_${sessionId}`;

/**
 * The conversation at the target, under a header and a name of its own. pi takes the last name in a file.
 * The store does not have that line, so it must not become the leaf, to which `/tree` could go back.
 */
async function* linesOf({ session, entry, title }: Target, header: Fields): AsyncGenerator<string> {
  let last: { text: string; record: Fields } | undefined;
  let version: unknown = FILE_VERSION;
  for await (const line of exportedLines(session, entry, FORMAT)) {
    if (line.record.type === 'session') {
      ({ version } = line.record);
      continue;
    }
    yield last?.text ?? JSON.stringify({ type: 'session', version, ...header });
    last = line;
  }
  if (!last) yield JSON.stringify({ type: 'session', version, ...header });
  if (last?.record.type === 'session_info') {
    yield withMembers(last.text, { name: JSON.stringify(title) });
    return;
  }
  const [id, parentId] = [randomBytes(4).toString('hex'), last?.record.parentId ?? null];
  const { timestamp } = header;
  yield JSON.stringify({ type: 'session_info', id, parentId, timestamp, name: title });
  if (last) yield last.text;
}

/** Writes a new session of the project `cwd` into pi's folder of sessions, named as pi names its own. */
export async function writeSessionFile(
  target: Target,
  folder: string,
  cwd: string,
): Promise<Prepared> {
  const header = { id: randomUUID(), timestamp: new Date().toISOString(), cwd };
  const path = join(folder, `${header.timestamp.replace(/[:.]/g, '-')}_${header.id}.jsonl`);
  const file = await LogFile.create(path, linesOf(target, header));
  return { id: file.name, load: path, cursor: await file.end(), discard: () => file.remove() };
}
