// Types for agents that spread one conversation over several transcript files, which the CLI joins before importing.

import type { Fields } from './fields.js';

/** What the first line of a transcript file says about the other files of the same conversation. */
export interface Inheritance {
  readonly store: LogStore;
  /** Set when the start of the conversation is in another file. */
  readonly base?: Base;
  /** The id that all files of this conversation share, which is also the id of its first file. */
  readonly thread?: string;
}

/** Identifies the earlier transcript file (the "base file") whose first lines a later file continues from. */
export interface Base {
  /** The id of the base file, as returned by `LogStore.idOf`. */
  readonly id: string;
  /** Whether this line of the base file is the last inherited one. */
  endsAt(line: Fields): boolean;
}

/** How an agent names its transcript files, and where it keeps them. */
export interface LogStore {
  /** Returns the id in a transcript file's name, compressed or not. Undefined if the name is not a transcript's. */
  idOf(fileName: string): string | undefined;
  /** Returns the conversation's id if the file name is that of a continuation file. Such names sort by age. */
  threadOf?(fileName: string): string | undefined;
  /** Lists the folders to search for related transcript files, likeliest first, given one file's absolute path. */
  foldersAround(path: string): readonly LogFolder[];
  /** Set if the agent keeps its conversations' titles in a separate JSON Lines file. */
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

/** The warning for a transcript that is imported without the earlier file that it continues. `name` describes that file. */
export const missingBaseWarning = (name: string): string =>
  `The start of this conversation is missing. It is in ${name}, which was not found, or ends too early. Put that file beside this one, and run "anabranch import" on this one.`;
