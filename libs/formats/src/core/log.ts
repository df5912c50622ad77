// The part of a codec that reads and writes a tool's log.

import type { Entry, LineClaims, LineFacts, PlacedMessage } from '#domain';
import type { Fields } from './fields.js';
import type { Inheritance } from './inheritance.js';
import type { Source } from './source.js';
import type { MessageView } from './view.js';

/** Reads and writes a log: a format whose lines can be rewinds, compactions or metadata as well as messages. */
export interface Log {
  /** Whether the record is certainly a whole line of this log, rather than a fragment or another tool's line. */
  owns(record: Fields): boolean;
  /** Whether a file that starts with this line is in this format, even if another log's `owns` accepts it too. */
  isHeader?(record: Fields): boolean;
  /** Reads a line's id, parent and effects. Never throws, so a damaged message still links its neighbours. */
  read(line: Fields, view: MessageView | undefined): LineReading;
  /**
   * Applies a `line` that claims `edits` to its `target`. Both are JSON text, as is the result, which contexts
   * show in place of the target. Never throws.
   */
  edited?(target: string, line: string): string;
  /**
   * Applies a line that claims `instructs` to the prompt that earlier lines have built. Never throws. The result
   * is stored in the session's state, so the line is not also shown as a system message.
   */
  prompt?(line: Fields, before: Prompt): Prompt;
  /** Returns the line's title or import warning, if any. `index` is its position in the file, from 0. */
  notices?(line: Fields, index: number): Notices | undefined;
  /** Returns what a file that starts with this line inherits from another file. */
  inherits?(firstLine: Fields): Inheritance | undefined;
  /**
   * Whether the tool writes this line after it has undone the end of its conversation. If an imported file first
   * differs from its branch at such a line, the import restores the branch to that point.
   */
  reverts?(line: Fields): boolean;
  /** Writes a path as a file that the tool can resume. If absent, the stored messages are exported unchanged. */
  export?(path: ExportedPath, full: boolean): Promise<Pieces>;
  readonly resuming?: Resuming;
}

export type Pieces = AsyncGenerator<Uint8Array | string, void>;

/** The path to export, with functions that load its messages. */
export interface ExportedPath {
  readonly head: Entry;
  /** Loads the JSON text of the session's state at `head`. */
  state(): Promise<string>;
  bodies(messages: readonly PlacedMessage[]): Promise<Uint8Array[]>;
  sources(messages: readonly PlacedMessage[]): Promise<Source[]>;
  /** Yields the lines byte for byte as they were imported. `isEnd` is true if no line will follow them. */
  lines(messages: readonly PlacedMessage[], isEnd?: boolean): Pieces;
}

/** The `system` and `tools` fields of a session's state. */
export interface Prompt {
  readonly system: readonly Fields[];
  readonly tools: readonly Fields[];
}

export interface LineReading {
  readonly facts: LineFacts;
  readonly claims: LineClaims;
  /** The fields of the session's state that the line sets. */
  readonly settings?: Fields;
  /** Set if `settings` apply only when this is the log's first line. */
  readonly onlyFirst?: true;
}

/** Information from one line for the user who imports the log. */
export interface Notices {
  /** The title that the line gives its conversation. The last one in a file wins. */
  readonly title?: string;
  /** A title that the tool generated. It is used only if no line has a `title`. */
  readonly suggestedTitle?: string;
  /** Warns of content that the tool would send to its model for this line, but that the import lacks. */
  readonly warning?: string;
}

/** The steps that the CLI takes so that a tool can resume from an exported file. */
export interface Resuming {
  /** Returns a name for the exported file, if the tool requires a particular form of name. */
  fileName?(): string;
  /** Called after the export is written. `mayChange` is false if the user named the file: leave it as it is. */
  prepare(file: string, mayChange: boolean): Promise<ResumeAdvice>;
}

export interface ResumeAdvice {
  /** The command that resumes the file: a program and its arguments. */
  readonly command?: readonly string[];
  readonly note?: string;
}
