// Completes the output of `openclaw sessions export-trajectory`, whose `session-branch.json` is truncated after about a dozen
// entries. The `events.jsonl` beside that file has every entry, and each request's system prompt and tools.

import { createReadStream, existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Problem } from '#domain';
import { membersOf, objectOf, withMembers } from '#json';
import type { StoredConversation } from '../core/database.js';
import { fieldsIn, stringIn, type Fields } from '../core/fields.js';
import { decodeUtf8, parseJson } from '../json/json-input.js';
import { recordsIn } from '../json/json-lines.js';
import { membersIn } from '../json/lenient.js';
import { trajectory } from './trajectory.js';

const BRANCH = 'session-branch.json';
const EVENTS = 'events.jsonl';

const isEvent = ({ traceSchema, schemaVersion }: Fields): boolean =>
  traceSchema === 'openclaw-trajectory' && schemaVersion === 1;

const dataIn = (event: string): Map<string, string> => membersIn(membersOf(event).get('data'));

/** Rebuilds a transcript entry from a line of `events.jsonl`. Undefined if the line has only a part, such as a tool call. */
function entryOf(text: string, event: Fields): string | undefined {
  const [data, name] = [dataIn(text), stringIn(event.type) ?? ''];
  if (!data.has('message') && !name.startsWith('session.')) return undefined;
  const other = name === 'session.info' ? 'session_info' : name.slice('session.'.length);
  const place = {
    type: data.has('message') ? 'message' : other,
    id: event.entryId,
    parentId: event.parentEntryId,
    timestamp: event.ts,
  };
  return withMembers(JSON.stringify(place), Object.fromEntries(data));
}

/** Returns the `entries`, `system` and `tools` fields for `session-branch.json`, as JSON text. */
async function readEvents(file: string, leafId: unknown): Promise<Map<string, string>> {
  const entries: { order: number; id: unknown; text: string }[] = [];
  let request = new Map<string, string>();
  let count = 0;
  for await (const { text, value } of recordsIn(createReadStream(file), isEvent)) {
    if (!isEvent(value)) continue;
    if (value.type === 'context.compiled') request = dataIn(text);
    if (value.source !== 'transcript') continue;
    count++;
    const entry = entryOf(text, value);
    if (entry) entries.push({ order: Number(value.sourceSeq), id: value.entryId, text: entry });
  }
  // The file is ordered by time. `sourceSeq` numbers the transcript's events from 1, which reveals any gap.
  const last = entries.sort((a, b) => a.order - b.order).at(-1);
  if ((last?.id ?? null) !== leafId || (last?.order ?? 0) > count) {
    const detail = `${file} lacks some entries of the conversation. Export the trajectory again.`;
    throw new Problem('invalid_request', detail);
  }
  const members = {
    entries: `[${entries.map(({ text }) => text).join(',')}]`,
    system: request.get('systemPrompt') ?? 'null',
    // With tool search on, `tools` also lists tools that the model is not shown until it looks them up.
    tools: request.get('providerVisibleTools') ?? request.get('tools') ?? 'null',
  };
  return new Map(Object.entries(members));
}

export async function wholeTrajectory(path: string): Promise<StoredConversation | undefined> {
  const [name, folder] = [basename(path), dirname(path)];
  if (name !== BRANCH && name !== EVENTS) return undefined;
  if (![BRANCH, EVENTS].every((file) => existsSync(join(folder, file)))) return undefined;
  if (name === EVENTS) {
    const detail = `The file is a part of an OpenClaw trajectory. Import ${BRANCH}, or their folder.`;
    throw new Problem('invalid_request', detail, { notATranscript: true });
  }
  const text = decodeUtf8(await readFile(path), 'The file').trim();
  const branch = parseJson(text, 'The file');
  if (!trajectory.owns(branch)) return undefined;
  const added = await readEvents(join(folder, EVENTS), fieldsIn(branch).leafId);
  return {
    key: trajectory.idOf?.(branch) ?? basename(folder),
    file: () => [objectOf(new Map([...membersOf(text), ...added]))],
  };
}
