// Converts a Codex thread to the steps to store: its transcript lines, and a rewind wherever Codex has dropped turns.

import type { Session } from '#client';
import { fieldsIn } from '#formats';
import { pagesOf } from '#terminal';
import type { Cursor, Line, Rewind, Step } from '../kit/conversation.js';
import type { LogFile } from '../kit/mirror/log-file.js';
import {
  entryIn,
  headerOf,
  turnStartedBy,
  type Entry,
  type FilePrefix,
  type Thread,
} from './rollouts.js';

const EVENTS_WITH_CONTENT = new Set<unknown>([
  'item_completed',
  'user_message',
  'thread_rolled_back',
]);

/** Whether the line records an action of the user, the model or a tool, rather than Codex's own setup. */
function hasContent({ type, payload }: Entry): boolean {
  if (type === 'event_msg') return EVENTS_WITH_CONTENT.has(payload.type);
  if (type === 'response_item') return payload.role !== 'developer' && payload.role !== 'user';
  return type === 'compacted' || type === 'inter_agent_communication';
}

/** Codex logs the model's summary as a reply, just before the line of the compaction. */
const isSummary = ({ metadata }: Entry): boolean => metadata.compaction_output === true;

/**
 * Delays the transcript lines of a turn without content until some content follows. Codex starts such an empty turn for each
 * Anabranch command. Storing it at once would put a checkpoint inside a turn, or add to a branch that the user has left.
 */
async function* trimEmptyTurns(lines: AsyncIterable<Line>, isLast: boolean): AsyncGenerator<Line> {
  const waiting: Line[] = [];
  let isEmpty = false;
  for await (const line of lines) {
    const entry = entryIn(line.text);
    if (entry.type === 'session_meta' || turnStartedBy(entry) || isSummary(entry)) isEmpty = true;
    else if (hasContent(entry)) isEmpty = false;
    waiting.push(line);
    if (isEmpty || entry.payload.type === 'thread_settings_applied') continue;
    for (const [at, one] of waiting.splice(0).entries())
      yield { ...one, startsCompaction: at === 0 && entry.type === 'compacted' };
  }
  if (!isLast) yield* waiting;
}

/** Reads the lines of a file up to `end`, and adds the file's name to their cursors. */
export async function* linesOf({ file, end }: FilePrefix, after?: Cursor): AsyncGenerator<Line> {
  for await (const line of file.linesAfter(after)) {
    if (Number(line.location.slice(file.name.length + 1)) >= end) return;
    yield { ...line, cursor: async () => ({ ...(await line.cursor()), file: file.name }) };
  }
}

/** Returns the id of the first turn that starts after byte `end` of the file: the first turn that a rewind has dropped. */
async function firstDroppedTurn({ file, end }: FilePrefix): Promise<string | undefined> {
  for await (const { text } of file.linesAfter(await file.cursorAt(end, 0))) {
    const turn = turnStartedBy(entryIn(text));
    if (turn !== undefined) return turn;
  }
  return undefined;
}

/**
 * Returns the id of the stored entry just before a Codex turn. If that turn was never stored (it only ran a restore),
 * the next stored turn is used instead. Turn ids are UUIDv7s, so comparing them compares their times.
 */
async function entryBefore(session: Session, head: string, turn: string): Promise<string> {
  let before = head;
  for await (const { items } of pagesOf({}, (page) => session.history({ ...page, ref: head }))) {
    for (const { message, parent, job } of items) {
      const { type, payload } = fieldsIn(message);
      const started = job ? undefined : turnStartedBy({ type, payload: fieldsIn(payload) });
      if (started === undefined || parent === null) continue;
      if (started === turn) return parent;
      if (started < turn) return before;
      before = parent;
    }
  }
  return before;
}

function revertTo(thread: Thread, file: LogFile): Rewind {
  return {
    async rewindTo(session, head) {
      if (!(await headerOf(file)).history_base) return 'e0';
      const base = await thread.baseOf(file);
      const turn = base && (await firstDroppedTurn(base));
      return turn === undefined ? head : entryBefore(session, head, turn);
    },
    cursor: async () => ({ ...(await file.cursorAt(0, 0)), file: file.name }),
  };
}

export async function* stepsAfter(thread: Thread, cursor?: Cursor): AsyncGenerator<Step> {
  const files = cursor?.file === thread.file.name ? [thread.file] : thread.ownFiles();
  const [first = thread.file] = files;
  const hasReachedOwn = files.some(({ name }) => name === cursor?.file);
  const parts = [
    ...(hasReachedOwn ? [] : await thread.inheritedBy(first)),
    ...files.map((file) => ({ file, end: Infinity })),
  ];
  const reached = parts.findIndex(({ file }) => file.name === cursor?.file);
  for (const [at, part] of parts.entries()) {
    if (at < reached) continue;
    if (at > reached && files.indexOf(part.file) > 0) yield revertTo(thread, part.file);
    const lines = linesOf(part, at === reached ? cursor : undefined);
    yield* trimEmptyTurns(lines, at === parts.length - 1);
  }
}
