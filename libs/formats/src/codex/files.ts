// Where Codex keeps its rollouts (log files), and how a forked or reverted thread refers to an older one.

import { basename, dirname, join, resolve } from 'node:path';
import { fieldsIn, stringIn, type Fields } from '../core/fields.js';
import type { Base, Inheritance, LogStore } from '../core/inheritance.js';
import { idIn } from '../core/lines.js';

const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
/** Rollouts are named `rollout-TIME-ID.jsonl`, or `rollout-TIME-THREAD_ID.jsonl` after a revert. */
const IDS_IN_NAME = new RegExp(
  `(?:(?<thread>${UUID})_)?(?<id>${UUID})\\.jsonl(?:\\.(?:zstd?|gz))?$`,
);
const FOLDER_OF_A_DAY = /[/\\]\d{4}[/\\]\d\d[/\\]\d\d$/;
const LEVELS_OF_A_DATE = 3;
const FOLDERS = ['sessions', 'archived_sessions'];

/** Returns the rollout's folder, or the folder above `YEAR/MONTH/DAY` if it is filed by date. */
function topFolderOf(path: string): string {
  const folder = dirname(path);
  return FOLDER_OF_A_DAY.test(folder) ? resolve(folder, '../../..') : folder;
}

/** Infers the CODEX_HOME folder from a rollout's path. Returns undefined if the rollout is not in one. */
export function homeOf(path: string): string | undefined {
  const top = topFolderOf(path);
  return FOLDERS.includes(basename(top)) ? dirname(top) : undefined;
}

export const store: LogStore = {
  idOf: (name) => IDS_IN_NAME.exec(name)?.groups?.id,
  threadOf: (name) => IDS_IN_NAME.exec(name)?.groups?.thread,

  foldersAround(path) {
    const home = homeOf(path);
    const tops = home === undefined ? [topFolderOf(path)] : FOLDERS.map((name) => join(home, name));
    return [
      { path: dirname(path), depth: 0 },
      ...tops.map((top) => ({ path: top, depth: LEVELS_OF_A_DATE })),
    ];
  },

  titles: {
    fileFor: (path) => join(homeOf(path) ?? dirname(path), 'session_index.jsonl'),
    read(line) {
      const [thread, title] = [stringIn(line.id), stringIn(line.thread_name)];
      return thread === undefined || title === undefined ? undefined : { thread, title };
    },
  },
};

export const isHeader = ({ type }: Fields): boolean => type === 'session_meta';

/** Whether the line is the header of Codex's "paginated" layout, which numbers its lines and starts a new file per revert. */
export const isPaginatedHeader = (line: Fields): boolean =>
  isHeader(line) && fieldsIn(line.payload).history_mode === 'paginated';

/** Reads from a header which earlier file the thread continues, and the number of the last line inherited from that file. */
function baseOf({ history_base: base }: Fields): Base | undefined {
  const { thread_id: given, end_ordinal_exclusive: end } = fieldsIn(base);
  const id = idIn(given);
  if (id === undefined) return undefined;
  return { id, endsAt: ({ ordinal }) => typeof end === 'number' && ordinal === end - 1 };
}

export function inheritanceOf(line: Fields): Inheritance | undefined {
  if (!isHeader(line)) return undefined;
  const header = fieldsIn(line.payload);
  return { store, base: baseOf(header), thread: idIn(header.id) };
}
