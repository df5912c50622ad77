// The interfaces that a format implements to read and write an agent's line-by-line transcript file, here called a log.

import type { Entry, LineClaims, LineFacts, PlacedMessage, Slices, Steps } from '#domain';
import type { Fields } from './fields.js';
import type { Inheritance } from './inheritance.js';
import type { Source } from './source.js';
import type { MessageView } from './view.js';

/** Reads and writes an agent's transcript file, whose lines can be rewinds, compactions or metadata as well as messages. */
export interface Log {
  /** Whether the record is certainly a whole line of this agent's transcript, not a fragment or another agent's line. */
  owns(record: Fields): boolean;
  /** Whether a file that starts with this line is in this format, even if another format recognises the line too. */
  isHeader?(record: Fields): boolean;
  /** Reads a transcript line's id and parent, and any compaction or setting in it. Never throws, even on a damaged message. */
  read(line: Fields, view: MessageView | undefined): LineReading;
  /**
   * Applies `line`, a transcript line that edits an earlier message, to that message's line, `target`. Returns the edited line,
   * which later contexts use instead of `target`. All three are JSON text. Never throws.
   */
  edited?(target: string, line: string): string;
  /**
   * Returns the system prompt and tools after applying a transcript line that changes them. Never throws. The result is stored in
   * the session's state, so the line does not also appear as a system message.
   */
  prompt?(line: Fields, before: Prompt): Prompt;
  /** Returns the line's title or import warning, if any. `index` is its position in the file, from 0. */
  notices?(line: Fields, index: number): Notices | undefined;
  /** Returns what a file that starts with this line inherits from another file. */
  inherits?(firstLine: Fields): Inheritance | undefined;
  /**
   * Whether the agent may write this line right after undoing its latest messages. If a re-imported file first differs from the
   * stored branch at such a line, the import rewinds the branch to that point.
   */
  reverts?(line: Fields): boolean;
  /** Writes a branch as a file that the agent can resume. If absent, the stored messages are exported unchanged. */
  export?(path: ExportedPath, full: boolean): Promise<Pieces>;
  readonly resuming?: Resuming;
}

export type Pieces = AsyncGenerator<Uint8Array | string, void>;

/** The history to export (all entries up to `head`), with functions that load its messages. */
export interface ExportedPath {
  readonly head: Entry;
  /** Lists the entries of the replies whose signed reasoning is invalid, because they or texts before them have been erased. */
  readonly staleReasoning: { all(): Promise<ReadonlySet<string>> };
  /** Loads the JSON text of the session's state at `head`. */
  state(): Promise<string>;
  /** Runs a long computation, and lets other work run between its steps. */
  run<Result>(steps: Steps<Result>): Promise<Result>;
  /** Splits messages into pages that are small enough for `bodies` and `sources`. */
  pages(messages: Slices<PlacedMessage>): AsyncIterable<readonly PlacedMessage[]>;
  bodies(messages: readonly PlacedMessage[]): Promise<Uint8Array[]>;
  sources(messages: readonly PlacedMessage[]): Promise<Source[]>;
  /** Yields the lines byte for byte as they were imported. `isEnd` is true if no line will follow them. */
  lines(messages: Slices<PlacedMessage>, isEnd?: boolean): Pieces;
  /** Loads any number of messages as outlines, and puts their media and long texts back into the texts made from them. */
  readonly outlines: {
    /** Waits until there is memory to hold so many messages. */
    makeRoomFor(messages: number, tokens: number): Promise<void>;
    sources(messages: readonly PlacedMessage[]): Promise<Source[]>;
    restored(texts: Iterable<string>): Pieces;
  };
}

/** The `system` and `tools` fields of a session's state. */
export interface Prompt {
  readonly system: readonly Fields[];
  readonly tools: readonly Fields[];
}

export interface LineReading {
  readonly facts: LineFacts;
  readonly claims: LineClaims;
  /** The fields of the session's state, such as the model, that this transcript line sets. */
  readonly settings?: Fields;
  /** Set if `settings` apply only when this line is the first in the transcript file. */
  readonly onlyFirst?: true;
}

/** A title or a warning, found in one transcript line, to show to the user who imports the file. */
export interface Notices {
  /** The title that the line gives its conversation. The last one in a file wins. */
  readonly title?: string;
  /** A title that the agent generated. It is used only if no line of the file has a `title`. */
  readonly suggestedTitle?: string;
  /** Warns of content that the agent would send to its model for this line, but that the import lacks. */
  readonly warning?: string;
}

/** The steps that the CLI takes so that an agent can resume from an exported transcript file. */
export interface Resuming {
  /** Returns a name for the exported file, if the agent requires a particular form of name. */
  fileName?(): string;
  /** Prepares the exported file, and says how to resume it. `mayChange` is false if the file must be left as it is. */
  prepare(file: string, mayChange: boolean): Promise<ResumeAdvice>;
}

export interface ResumeAdvice {
  /** The command that resumes the file: a program and its arguments. */
  readonly command?: readonly string[];
  readonly note?: string;
}
