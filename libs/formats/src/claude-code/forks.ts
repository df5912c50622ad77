// A forked sub-agent's transcript file starts with a "fork reference": a pointer to a line in its parent's transcript file.

import { dirname } from 'node:path';
import type { Fields } from '../core/fields.js';
import { missingBaseWarning, type Inheritance, type LogStore } from '../core/inheritance.js';
import { idIn } from '../core/lines.js';

const FORK_ID_PREFIX = 'fork:';
const LOG_NAME = /^(.+)\.jsonl(?:\.(?:zstd?|gz))?$/;
/** A session's log is `PROJECT/ID.jsonl`, and those of its sub-agents are under `PROJECT/ID/subagents`. */
const PROJECT_FOLDER = /^(.*)[/\\][^/\\]+[/\\]subagents[/\\]/;

const store: LogStore = {
  idOf: (name) => LOG_NAME.exec(name)?.[1],
  foldersAround: (path) =>
    [PROJECT_FOLDER.exec(path)?.[1] ?? [], dirname(path)]
      .flat()
      .map((folder) => ({ path: folder, depth: 0 })),
};

export const isForkReference = ({ type }: Fields): boolean => type === 'fork-context-ref';

/** Makes an id for the first line of a forked sub-agent's transcript, which has no uuid, from the sub-agent's `agentId`. */
export const forkIdOf = ({ agentId }: Fields): string | undefined =>
  typeof agentId === 'string' ? idIn(FORK_ID_PREFIX + agentId) : undefined;

export const isForkId = (id: string): boolean => id.startsWith(FORK_ID_PREFIX);

export function inheritanceOf(line: Fields): Inheritance | undefined {
  const [id, last] = [idIn(line.parentSessionId), idIn(line.parentLastUuid)];
  if (!isForkReference(line) || !forkIdOf(line) || id === undefined || last === undefined)
    return undefined;
  return { store, base: { id, endsAt: ({ uuid }) => uuid === last } };
}

/** Returns a warning if a forked sub-agent's transcript is imported without the parent transcript that it continues. */
export function warningOfFork(line: Fields, index: number): string | undefined {
  if (index > 0 || !isForkReference(line)) return undefined;
  const id = idIn(line.parentSessionId);
  return missingBaseWarning(id === undefined ? "its parent's log" : `${id}.jsonl`);
}
