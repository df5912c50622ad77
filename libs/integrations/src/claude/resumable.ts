// Only the server's export links merges, compactions and plain messages into the log. It knows nothing
// of how this store keeps subagents, or entries that fit no format.

import { isDeepStrictEqual } from 'node:util';
import type { SessionStoreEntry as Entry } from '@anthropic-ai/claude-agent-sdk';
import type { Session } from '#client';
import { hasCode } from '../has-code.js';
import { mainEntries, markIn, type Line, type Stored } from './lines.js';

/** False if the session has only what the SDK appended. A token for one branch may not ask that. */
export async function needsExport(session: Session, { formats, meta }: Stored): Promise<boolean> {
  if (formats.some((format, at) => format !== 'claude-code' && !markIn(meta[at]))) return true;
  try {
    const { nodes } = await session.graph();
    return nodes.some(({ kind, mergedFrom }) => kind === 'compaction' || mergedFrom.length > 0);
  } catch (error) {
    if (hasCode(error, 'forbidden')) return true;
    throw error;
  }
}

/** The stored entries as far as the export has them unchanged, and then the export's. */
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
  const rest = withMisfits(exported.slice(matched), stored.slice(kept));
  return [...mainEntries(stored.slice(0, kept)), ...rest];
}

/** An entry that fits no format goes back above the line that hung under it. */
function withMisfits(exported: readonly Entry[], stored: readonly Line[]): Entry[] {
  const parents = new Map(mainEntries(stored).map(({ uuid, parentUuid }) => [uuid, parentUuid]));
  const misfits = mainEntries(stored.filter(({ isOpaque }) => isOpaque));
  const left = new Map<unknown, Entry>(misfits.map((one) => [one.uuid ?? one, one]));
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
  return [...linked, ...misfits.filter((entry) => !('parentUuid' in entry))];
}
