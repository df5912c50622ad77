// Types for tools that spread one conversation over several files, which the CLI joins before importing.

import type { Fields } from './fields.js';

/** What a log's first line says about the other files of the same conversation. */
export interface Inheritance {
  readonly store: LogStore;
  /** Set when the start of the conversation is in another file. */
  readonly base?: Base;
  /** The id that all files of this conversation share, which is also the id of its first file. */
  readonly thread?: string;
}

/** The lines that a log inherits from the start of another file, its base file. */
export interface Base {
  /** The id of the base file, as returned by `LogStore.idOf`. */
  readonly id: string;
  /** Whether this line of the base file is the last inherited one. */
  endsAt(line: Fields): boolean;
}

/** How a tool names its logs, and where it keeps them. */
export interface LogStore {
  /** Returns the id in a log's file name, which may be compressed, or undefined if it is no log's name. */
  idOf(fileName: string): string | undefined;
  /** Returns the thread's id if the file continues a thread from an earlier file. Such names sort by age. */
  threadOf?(fileName: string): string | undefined;
  /** Lists the folders to search for related logs, likeliest first, given one log's absolute path. */
  foldersAround(path: string): readonly LogFolder[];
  /** Set if the tool keeps the titles of its threads in a separate JSON Lines file. */
  readonly titles?: {
    fileFor(path: string): string;
    /** Reads one line of the titles file. If a thread has several lines, the last one wins. */
    read(line: Fields): { readonly thread: string; readonly title: string } | undefined;
  };
}

export interface LogFolder {
  readonly path: string;
  /** How many levels of subfolders to search. */
  readonly depth: number;
}

/** The warning for a log that is imported without its base file. `name` describes that file to the user. */
export const missingBaseWarning = (name: string): string =>
  `The start of this conversation is missing. It is in ${name}, which was not found, or ends too early. Put that file beside this one, and run "anabranch import" on this one.`;
