// Reads the SDK's transcript entries from a branch. Subagents' entries are stored among the main agent's, so that a
// fork or a restore includes them.

import type { SessionStoreEntry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';
import { isErased } from '../erased.js';
import { isFields } from '../fields.js';

export type Stored = Awaited<ReturnType<Session['messages']>>;

/** The data that the SDK shows for a session in a list, such as its title, as of the entry `through`. Null if empty. */
export interface Summary {
  readonly through: string;
  readonly data: Record<string, unknown> | null;
}

/** What this store records in a message's `meta.claudeSdk`. */
export interface SdkMeta {
  readonly subpath?: string;
  /** Set when the message is not a transcript line, but a marker that deletes the subagent transcript named by `subpath`. */
  readonly deletes?: true;
  /** Set when the message is one piece of the JSON text of a transcript line that had to be split. */
  readonly piece?: { readonly of: string; readonly count: number };
  readonly summary?: Summary;
}

export interface Line extends Pick<SdkMeta, 'subpath' | 'deletes'> {
  readonly entry: SessionStoreEntry;
  readonly isOpaque: boolean;
}

export const sdkMetaIn = (meta: unknown): SdkMeta | undefined =>
  (meta as { claudeSdk?: SdkMeta } | null | undefined)?.claudeSdk;

function joinedLine(pieces: readonly unknown[]): unknown {
  try {
    return JSON.parse(pieces.join(''));
  } catch (error) {
    if (isErased(pieces)) return undefined;
    throw error;
  }
}

export function linesIn({ messages, formats, meta }: Stored, from = 0): Line[] {
  const lines: Line[] = [];
  const pieces = new Map<string, unknown[]>();
  for (let at = from; at < messages.length; at++) {
    const sdkMeta = sdkMetaIn(meta[at]);
    const isOpaque = formats[at] !== 'claude-code';
    if (isOpaque && !sdkMeta) continue;
    const { subpath, deletes, piece } = sdkMeta ?? {};
    let entry: unknown = messages[at];
    if (piece) {
      const found = [...(pieces.get(piece.of) ?? []), entry];
      pieces.set(piece.of, found);
      if (found.length < piece.count) continue;
      entry = joinedLine(found);
    }
    // An erasure may have left nothing of a line that was stored unparsed.
    if (!isFields(entry) || (isOpaque && entry.type === undefined && isErased(entry))) continue;
    lines.push({ entry: entry as SessionStoreEntry, isOpaque, subpath, deletes });
  }
  return lines;
}

export const mainEntries = (lines: readonly Line[]): SessionStoreEntry[] =>
  lines.filter(({ subpath }) => subpath === undefined).map(({ entry }) => entry);

/** Groups transcript lines by subagent. Duplicates are dropped here, since the server would also drop re-added lines. */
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
