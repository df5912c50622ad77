// Builds the transcript for a resume. Only the server's export can link merges, compactions and plain messages into it,
// but the export knows nothing of this store's subagents and opaque entries, so the two are combined.

import { isDeepStrictEqual } from 'node:util';
import type { SessionStoreEntry as Entry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';
import { ignoring } from '../errors.js';
import { mainEntries, sdkMetaIn, type Line, type Stored } from './lines.js';

/** Whether the session has anything that the SDK did not append. Assumed true if the token may not read the graph. */
export async function needsExport(session: Session, { formats, meta }: Stored): Promise<boolean> {
  if (formats.some((format, at) => format !== 'claude-code' && !sdkMetaIn(meta[at]))) return true;
  const graph = await session.graph().catch(ignoring('forbidden'));
  if (!graph) return true;
  return graph.nodes.some(({ kind, mergedFrom }) => kind === 'compaction' || mergedFrom.length > 0);
}

/** Uses the stored entries for as long as they match the exported `file`, and the exported entries from there on. */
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

/** Puts back the opaque entries that the export omits, each before the exported line that was its child. */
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
