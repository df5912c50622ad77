// The SDK's entries as a branch holds them. Subagents' are among the main agent's, so that a fork or a
// restore takes them along.

import type { SessionStoreEntry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';

export type Stored = Awaited<ReturnType<Session['messages']>>;

/** The SDK's summary of the main transcript up to an entry. Null while there is no such transcript. */
export interface Summary {
  readonly through: string;
  readonly data: Record<string, unknown> | null;
}

/** A message's `meta.claudeSdk`. */
export interface Mark {
  readonly subpath?: string;
  /** The message is no entry, and ends the subpath's transcript. */
  readonly deletes?: true;
  /** The message is a part of an entry's JSON text. */
  readonly piece?: { readonly of: string; readonly count: number };
  readonly summary?: Summary;
}

export interface Line extends Pick<Mark, 'subpath' | 'deletes'> {
  readonly entry: SessionStoreEntry;
  readonly isOpaque: boolean;
}

export const markIn = (meta: unknown): Mark | undefined =>
  (meta as { claudeSdk?: Mark } | null | undefined)?.claudeSdk;

export function linesIn({ messages, formats, meta }: Stored, from = 0): Line[] {
  const lines: Line[] = [];
  const pieces = new Map<string, unknown[]>();
  for (let at = from; at < messages.length; at++) {
    const mark = markIn(meta[at]);
    const isOpaque = formats[at] !== 'claude-code';
    if (isOpaque && !mark) continue;
    const { subpath, deletes, piece } = mark ?? {};
    let entry: unknown = messages[at];
    if (piece) {
      const found = [...(pieces.get(piece.of) ?? []), entry];
      pieces.set(piece.of, found);
      if (found.length < piece.count) continue;
      entry = JSON.parse(found.join(''));
    }
    lines.push({ entry: entry as SessionStoreEntry, isOpaque, subpath, deletes });
  }
  return lines;
}

export const mainEntries = (lines: readonly Line[]): SessionStoreEntry[] =>
  lines.filter(({ subpath }) => subpath === undefined).map(({ entry }) => entry);

/** Repeats are dropped here and not by the server, which would drop what comes again after a deletion. */
export function subagentsIn(lines: readonly Line[]): Map<string, SessionStoreEntry[]> {
  const transcripts = new Map<string, Map<unknown, SessionStoreEntry>>();
  for (const { entry, subpath, deletes } of lines) {
    if (subpath === undefined) continue;
    const entries = transcripts.get(subpath) ?? new Map<unknown, SessionStoreEntry>();
    const id = entry.uuid ?? entry;
    if (!entries.has(id)) entries.set(id, entry);
    if (deletes) transcripts.delete(subpath);
    else transcripts.set(subpath, entries);
  }
  return new Map([...transcripts].map(([subpath, entries]) => [subpath, [...entries.values()]]));
}
