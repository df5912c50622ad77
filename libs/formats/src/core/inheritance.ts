// For tools that spread one conversation over several files. The command line puts those together.

import type { Fields } from './fields.js';

/** What the first line of a log says about the files that the log belongs with. */
export interface Inheritance {
  readonly store: LogStore;
  /** The start of the conversation, if the log does not hold that itself. */
  readonly base?: Base;
  /** The id that all files of this conversation share. It is also the id of the first of them. */
  readonly thread?: string;
}

/** The lines that a log takes from the start of another file. */
export interface Base {
  /** The id of that file, as `LogStore.idOf` gives it. */
  readonly id: string;
  /** Whether this line of that file is the last one that is inherited. */
  endsAt(line: Fields): boolean;
}

/** How a tool names its logs, and where it keeps them. */
export interface LogStore {
  /** Undefined for a name that the tool does not give its logs. The file may have been compressed. */
  idOf(fileName: string): string | undefined;
  /** For a file that takes over a thread from an earlier file: that thread. Such names sort by age. */
  threadOf?(fileName: string): string | undefined;
  /** Where the other logs may be, given the absolute path of one. The likeliest folder comes first. */
  foldersAround(path: string): readonly LogFolder[];
  /** For a tool that keeps the titles of its threads in a JSON Lines file of their own. */
  readonly titles?: {
    fileFor(path: string): string;
    /** A thread's last line counts. */
    read(line: Fields): { readonly thread: string; readonly title: string } | undefined;
  };
}

export interface LogFolder {
  readonly path: string;
  /** How many levels of folders below it are searched too. */
  readonly depth: number;
}

/** The warning for a log whose base is not before it. `name` names the base's file for a person. */
export const missingBase = (name: string): string =>
  `The start of this conversation is missing. It is in ${name}, which was not found, or ends too early. Put that file beside this one, and run "anabranch import" on this one.`;
