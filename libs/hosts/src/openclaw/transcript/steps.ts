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
/** Matches the id of a loaded entry that starts with the id of a stored entry, such as `e12:`. */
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

/** Converts a row to the line to store. References to loaded copies are changed back to their original ids. */
async function asStored({ text, record }: Row, isFirst: boolean): Promise<string> {
  const changes: Record<string, string | undefined> = {};
  for (const field of REFERENCES.filter((name) => isLoadedCopy(record[name])))
    changes[field] = JSON.stringify(withoutSuffix(String(record[field])));
  // A line with a null parent would rewind the whole branch, so it gets a parent id that matches nothing.
  if (!isFirst && record.parentId === null && record.type !== 'leaf') changes.parentId = '"start"';
  const message = await withImages(record.message);
  if (message) changes.message = JSON.stringify(message);
  return onOneLine(Object.keys(changes).length > 0 ? withMembers(text, changes) : text);
}

/** Finds the stored entry that OpenClaw has rewound to, even off the current branch. Falls back to `head`. */
async function entryOf(target: string, session: Session, head: string): Promise<string> {
  const ref = STORE_ENTRY.exec(target)?.[1] ?? `id:${target}`;
  const ignoreBadRef = ignoring('ref_not_found', 'invalid_request');
  return (await session.history({ ref, limit: 1 }).catch(ignoreBadRef))?.items[0]?.id ?? head;
}

class Reader {
  /** True until the first entry is read, if the branch has nothing of this chat yet. */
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

  /** Finds the window's last stored row, and makes a reset line if the window lacks the earlier context. */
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
      // The last stored row is gone: either this window is a new conversation, or OpenClaw has undone a turn's end.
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
    // OpenClaw starts a new window for each rewind that the user asks for.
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

  /** Whether a `leaf` row points to before a reset. OpenClaw ignores such a rewind. */
  private isIgnored(window: string, seq: number, { targetId }: Fields): boolean {
    const reset = this.transcripts.lastOfType(window, 'reset', seq);
    return reset !== undefined && (this.transcripts.seqOf(window, String(targetId)) ?? 0) < reset;
  }
}

/** With `skipsEarlier`, a transcript that has nothing stored yet is read only from its last reset on. */
export async function* stepsAfter(
  details: Details,
  stored?: Cursor,
  { skipsEarlier = false } = {},
): AsyncGenerator<Step> {
  const { isShared, person, deletedAt } = details;
  // A shared chat's session depends on who writes to it, so its heartbeats are not stored until someone has.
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
  // A deleted chat ends with a reset, so that its conversation is not recovered on a rebuilt machine.
  const id = `deleted-${deletedAt}`;
  if (stored && deletedAt !== undefined) yield lineAt(cursor, resetLine(id, deletedAt), id);
}
