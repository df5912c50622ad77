// Converts the new rows of a chat's transcripts into one sequence of lines and rewinds to store.

import type { Session } from '#client';
import { onOneLine, type Fields } from '#formats';
import { withMembers } from '#json';
import type { Cursor, Line, Step } from '../../kit/conversation.js';
import { ignoring } from '../../kit/errors.js';
import type { Details } from '../details.js';
import { isLoadedCopy, withoutSuffix } from '../plugin/protocol.js';
import { cursorAt, lacksHeader, lastRowIn, withHeader } from './cursor.js';
import { Transcripts, type Row } from './database.js';
import { withImages } from './images.js';

const REFERENCES = ['parentId', 'targetId', 'appendParentId', 'firstKeptEntryId'];
/** Matches an Anabranch entry id, such as `e12:`, at the start of an id that the plugin gave to a transcript entry. */
const STORE_ENTRY = /^(e\d+):/;

const lineAt = (cursor: Cursor, text: string, location: string): Line => ({
  text,
  location,
  cursor: () => Promise.resolve(cursor),
});

/** Makes a `reset` line, to record a change that OpenClaw has made to the context without writing an entry. */
export function resetLine(id: string, time: number, firstKeptEntryId?: unknown): string {
  const timestamp = new Date(time).toISOString();
  return JSON.stringify({ type: 'reset', id, timestamp, reason: 'reset', firstKeptEntryId });
}

/** Converts a database row to the transcript line to store, removing the suffixes that the plugin added to loaded ids. */
async function asStored({ text, record }: Row, isFirst: boolean): Promise<string> {
  const changes: Record<string, string | undefined> = {};
  for (const field of REFERENCES.filter((name) => isLoadedCopy(record[name])))
    changes[field] = JSON.stringify(withoutSuffix(String(record[field])));
  // The store reads a null `parentId` as a rewind to the very start. An unknown parent id makes it append the line instead.
  if (!isFirst && record.parentId === null && record.type !== 'leaf') changes.parentId = '"start"';
  const message = await withImages(record.message);
  if (message) changes.message = JSON.stringify(message);
  return onOneLine(Object.keys(changes).length > 0 ? withMembers(text, changes) : text);
}

/** Converts the target of an OpenClaw rewind to the id of a stored entry on any branch. Falls back to `head`. */
async function entryOf(target: string, session: Session, head: string): Promise<string> {
  const ref = STORE_ENTRY.exec(target)?.[1] ?? `id:${target}`;
  const ignoreBadRef = ignoring('ref_not_found', 'invalid_request');
  return (await session.history({ ref, limit: 1 }).catch(ignoreBadRef))?.items[0]?.id ?? head;
}

class Reader {
  /** Whether the next transcript row will be the first one that is stored for this chat. */
  private isFirst: boolean;

  constructor(
    private readonly transcripts: Transcripts,
    public cursor: Cursor,
    private readonly skipsEarlier: boolean,
  ) {
    this.isFirst = lacksHeader(cursor);
  }

  async *steps(sessionKey: string): AsyncGenerator<Step> {
    const { transcripts } = this;
    for (const window of transcripts.windowsFrom(this.cursor.file)) {
      const [header, first] = transcripts.rowsAfter(window, -1);
      if (!header || !first) continue;
      if (lacksHeader(this.cursor)) {
        const text = withMembers(header.text, { sessionKey: JSON.stringify(sessionKey) });
        yield lineAt((this.cursor = withHeader(this.cursor)), onOneLine(text), window);
      }
      const isNewWindow = window !== (this.cursor.file ?? window);
      const { after, reset } = this.resumeIn(window, first, isNewWindow);
      if (reset) yield lineAt(this.cursor, reset, window);
      for (const row of transcripts.rowsAfter(window, after))
        if (!isLoadedCopy(row.record.id)) yield* this.stepsOf(window, row);
    }
  }

  /** Finds the row of a transcript to continue after. Also returns a `reset` line if OpenClaw has dropped earlier messages. */
  private resumeIn(
    window: string,
    first: Row,
    isNewWindow: boolean,
  ): { after: number; reset?: string } {
    const { transcripts, cursor } = this;
    const last = lastRowIn(cursor);
    if (!last) {
      const end = Number.MAX_SAFE_INTEGER;
      return { after: this.skipsEarlier ? (transcripts.lastOfType(window, 'reset', end) ?? 0) : 0 };
    }
    const seq = transcripts.seqOf(window, last.id);
    const firstId = first.record.id;
    const reset = (keepFrom?: unknown): string =>
      resetLine(`reset-${window}-${last.id}`, Math.max(last.time, first.time), keepFrom);
    if (seq === undefined) {
      // The last row that we stored is gone: either this transcript is a new conversation, or OpenClaw removed its last rows.
      const isOther = isNewWindow && first.time >= last.time;
      if (isOther) return { after: 0, reset: reset() };
      return { after: transcripts.lastBefore(window, last.time) ?? 0 };
    }
    // OpenClaw's `sessions.compact` with `maxLines` deletes the first rows, and renumbers the rest.
    const isTrimmed =
      seq < cursor.offset &&
      ['compaction', 'reset'].every((type) => !transcripts.lastOfType(window, type, seq + 1));
    return { after: seq, reset: isTrimmed ? reset(withoutSuffix(String(firstId))) : undefined };
  }

  private async *stepsOf(window: string, row: Row): AsyncGenerator<Step> {
    const { type, targetId } = row.record;
    if (type === 'leaf' && this.isIgnored(window, row.seq, row.record)) return;
    const before = this.cursor;
    // A `leaf` row in a new transcript ("window") means that the user has rewound the chat, so rewind the branch too.
    if (type === 'leaf' && typeof targetId === 'string' && window !== before.file) {
      yield {
        rewindTo: (session, head) => entryOf(withoutSuffix(targetId), session, head),
        cursor: () => Promise.resolve(before),
      };
    }
    const text = await asStored(row, this.isFirst);
    this.isFirst = false;
    yield lineAt((this.cursor = cursorAt(window, row)), text, `${window}:${row.seq}`);
  }

  /** Whether a rewind (a `leaf` row) targets a message from before the chat's last reset. OpenClaw ignores such a rewind. */
  private isIgnored(window: string, seq: number, { targetId }: Fields): boolean {
    const reset = this.transcripts.lastOfType(window, 'reset', seq);
    return reset !== undefined && (this.transcripts.seqOf(window, String(targetId)) ?? 0) < reset;
  }
}

/** Yields a chat's unstored lines and rewinds. With `skipsEarlier`, a first sync starts at the chat's last reset. */
export async function* stepsAfter(
  details: Details,
  stored?: Cursor,
  { skipsEarlier = false } = {},
): AsyncGenerator<Step> {
  const { isShared, person, deletedAt } = details;
  // In a shared chat, the sender decides which session is used, so nothing is stored until a person has written.
  if (!stored && isShared && person === undefined) return;
  let cursor = stored ?? { start: 0, offset: 0, seal: '' };
  const transcripts = await Transcripts.open(details);
  try {
    if (transcripts) {
      const reader = new Reader(transcripts, cursor, skipsEarlier);
      yield* reader.steps(details.sessionKey);
      ({ cursor } = reader);
    }
  } finally {
    transcripts?.close();
  }
  // Store a reset at the end of a deleted chat, so that its conversation is not loaded again on a rebuilt machine.
  const id = `deleted-${deletedAt}`;
  if (stored && deletedAt !== undefined) yield lineAt(cursor, resetLine(id, deletedAt), id);
}
