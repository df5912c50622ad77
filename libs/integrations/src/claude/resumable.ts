// An export links merges and compactions into the log, but from there on has only the conversation.
// What Claude Code attached to it was sent to the model too, and without that neither the provider's
// cache nor signed reasoning would match. So it is put back.

import { isDeepStrictEqual } from 'node:util';
import type { SessionStoreEntry as Entry } from '@anthropic-ai/claude-agent-sdk';
import { mainEntries, type Line } from './lines.js';

export function resumable(stored: readonly Line[], file: string): Entry[] {
  const exported = file
    .split('\n')
    .filter((text) => text.trim() !== '')
    .map((text) => JSON.parse(text) as Entry);
  let [kept, matched] = [0, 0];
  for (const { entry, isOpaque } of stored) {
    if (!isOpaque && !isDeepStrictEqual(entry, exported[matched])) break;
    if (!isOpaque) matched++;
    kept++;
  }
  const start = mainEntries(stored.slice(0, kept));
  const rest = stored.slice(kept).filter(({ subpath }) => subpath === undefined);
  const linked = linkedAfter(start, exported.slice(matched), rest);
  const end = linked.at(-1)?.uuid;
  const titlesAndTags = mainEntries(rest).filter((one) => !('parentUuid' in one || one.message));
  // Claude Code resumes at the leaf that such a line names, which may be from before a merge.
  return [...start, ...linked, ...titlesAndTags].map((entry) =>
    end !== undefined && entry.type === 'last-prompt' && entry.leafUuid
      ? { ...entry, leafUuid: end }
      : entry,
  );
}

function endsTurn({ type, message }: Entry): boolean {
  const { content } = (message ?? {}) as { content?: string | { type?: string }[] };
  const calls = Array.isArray(content) && content.some((block) => block.type === 'tool_use');
  return type === 'assistant' && !calls;
}

/** What hangs under an entry, of the attachments that are known `byParent`. Each is taken once. */
function takeBelow(byParent: Map<unknown, Entry>, uuid: unknown): Entry[] {
  const below: Entry[] = [];
  for (let next = byParent.get(uuid); next; next = byParent.get(next.uuid)) {
    byParent.delete(next.parentUuid);
    below.push(next);
  }
  return below;
}

const attachmentsByParent = (entries: readonly Entry[]): Map<unknown, Entry> =>
  new Map(
    entries
      .filter(({ uuid, parentUuid, message }) => uuid && parentUuid && message === undefined)
      .map((entry) => [entry.parentUuid, entry]),
  );

/** The exported lines as one chain from the end of `start`, with their attachments among them. */
function linkedAfter(start: Entry[], exported: Entry[], stored: readonly Line[]): Entry[] {
  const written = stored.filter(({ entry }) => entry.uuid && 'parentUuid' in entry);
  const originals = new Map<unknown, Line>(written.map((line) => [line.entry.uuid, line]));
  const placed = new Set<unknown>(exported.map(({ uuid }) => uuid));
  // An export empties `usage`, by which Claude Code compacts. It is still true if nothing was cut.
  const isWhole = start.length > 0;

  const groups = exported.map((line) => {
    const original = originals.get(line.uuid)?.entry;
    const above: Entry[] = [];
    for (let id = original?.parentUuid; !placed.has(id);) {
      const { entry, isOpaque } = originals.get(id) ?? {};
      if (!entry || (entry.message !== undefined && !isOpaque)) break;
      placed.add(id);
      if (entry.subtype !== 'compact_boundary') above.push(entry);
      id = entry.parentUuid;
    }
    const own = isWhole && original ? { ...original, timestamp: line.timestamp } : line;
    return { above: above.reverse(), own };
  });
  const left = attachmentsByParent(mainEntries(written).filter(({ uuid }) => !placed.has(uuid)));
  const chain = groups.flatMap(({ above, own }) => [
    ...above,
    own,
    ...(endsTurn(own) ? takeBelow(left, own.uuid) : []),
  ]);
  const parent = exported[0]?.parentUuid;
  const first = takeBelow(attachmentsByParent(start), parent).at(-1)?.uuid ?? parent;
  return chain.map((entry, at) => ({ ...entry, parentUuid: chain[at - 1]?.uuid ?? first }));
}
