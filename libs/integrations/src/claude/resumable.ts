// Builds the transcript from which the SDK resumes a session. Only the server's export includes merges and compactions,
// but the export lacks the lines that this store saved unparsed (as `opaque`), so the two sources are combined.

import { isDeepStrictEqual } from 'node:util';
import type { SessionStoreEntry as Entry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';
import { isErased } from '../erased.js';
import { ignoring } from '../errors.js';
import { mainEntries, sdkMetaIn, type Line, type Stored } from './lines.js';

/** Whether the session has a merge, a compaction, an erasure or a message that the SDK did not write. True if the token cannot check. */
export async function needsExport(
  session: Session,
  { messages, formats, meta }: Stored,
): Promise<boolean> {
  if (isErased(messages)) return true;
  if (formats.some((format, at) => format !== 'claude-code' && !sdkMetaIn(meta[at]))) return true;
  const graph = await session.graph().catch(ignoring('forbidden'));
  if (!graph) return true;
  return graph.nodes.some(({ kind, mergedFrom }) => kind === 'compaction' || mergedFrom.length > 0);
}

/** Returns the transcript to resume: the stored lines while they match the exported `file`, then the rest of the export. */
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
  const rest = withOpaqueEntries(exported.slice(matched), stored.slice(kept));
  return [...mainEntries(stored.slice(0, kept)), ...rest];
}

/** Puts the lines that were stored unparsed, which the export omits, back into the chain of `parentUuid` links. */
function withOpaqueEntries(exported: readonly Entry[], stored: readonly Line[]): Entry[] {
  const parents = new Map(mainEntries(stored).map(({ uuid, parentUuid }) => [uuid, parentUuid]));
  const opaque = mainEntries(stored.filter(({ isOpaque }) => isOpaque));
  const left = new Map<unknown, Entry>(opaque.map((one) => [one.uuid ?? one, one]));
  const linked = exported.flatMap((line) => {
    const chain = [line];
    let above = line.uuid === undefined ? undefined : left.get(parents.get(line.uuid));
    for (; above; above = left.get(above.parentUuid)) {
      left.delete(above.uuid);
      chain.push(above);
    }
    if (chain.length === 1) return chain;
    return chain
      .map((entry, at) => ({ ...entry, parentUuid: chain[at + 1]?.uuid ?? line.parentUuid }))
      .reverse();
  });
  return [...linked, ...opaque.filter((entry) => !('parentUuid' in entry))];
}
