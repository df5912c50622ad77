// A forked sub-agent's log starts with a reference to a line in its parent's log, instead of a copy of that log.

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

/** Makes an id for the fork reference, which has no uuid, from the `agentId` on all the sub-agent's lines. */
export const forkIdOf = ({ agentId }: Fields): string | undefined =>
  typeof agentId === 'string' ? idIn(FORK_ID_PREFIX + agentId) : undefined;

export const isForkId = (id: string): boolean => id.startsWith(FORK_ID_PREFIX);

export function inheritanceOf(line: Fields): Inheritance | undefined {
  const [id, last] = [idIn(line.parentSessionId), idIn(line.parentLastUuid)];
  if (!isForkReference(line) || !forkIdOf(line) || id === undefined || last === undefined)
    return undefined;
  return { store, base: { id, endsAt: ({ uuid }) => uuid === last } };
}

/** Warns if the file starts with a fork reference. Later in a file, the inherited lines come before it. */
export function warningOfFork(line: Fields, index: number): string | undefined {
  if (index > 0 || !isForkReference(line)) return undefined;
  const id = idIn(line.parentSessionId);
  return missingBaseWarning(id === undefined ? "its parent's log" : `${id}.jsonl`);
}
