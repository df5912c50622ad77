// The part of a codec that reads and writes a tool's log.

import type { LineClaims, LineFacts } from '#domain';
import type { Fields } from './fields.js';
import type { Inheritance } from './inheritance.js';
import type { ExportedPath, Pieces } from './log-export.js';
import type { MessageView } from './view.js';

/** For a format whose records are more than a list of messages: they can rewind, compact or only keep books. */
export interface Log {
  /** Whether the record is certainly a line of this log, and not a part of one or another tool's. */
  owns(record: Fields): boolean;
  /** Whether a file that starts with this line is of this format, even if another log owns its lines too. */
  isHeader?(record: Fields): boolean;
  /** Never throws, so that a line with a damaged message still links the lines around it. */
  read(line: Fields, view: MessageView | undefined): LineReading;
  /**
   * For a line that claims `edits`: the JSON text of the line that contexts show in place of the target,
   * from the stored texts of both. Never throws.
   */
  edited?(target: string, line: string): string;
  /**
   * For a line that claims `instructs`: the prompt after it, from the one that earlier lines have built.
   * Never throws. The result goes into the state, so a system message with that claim is not shown too.
   */
  prompt?(line: Fields, before: Prompt): Prompt;
  /** `index` counts the file's records from 0. */
  notices?(line: Fields, index: number): Notices | undefined;
  /** What a file that starts with this line inherits from another file. */
  inherits?(firstLine: Fields): Inheritance | undefined;
  /**
   * Whether the tool writes this line when it takes back the end of its conversation and goes on in a
   * new file. If a file first differs from its branch at such a line, the import restores the branch.
   */
  reverts?(line: Fields): boolean;
  /** A path as a file that the tool can resume. Without it, the stored messages are exported as they are. */
  export?(path: ExportedPath, full: boolean): Promise<Pieces>;
  readonly resuming?: Resuming;
}

/** The `system` and the `tools` of a state. */
export interface Prompt {
  readonly system: readonly Fields[];
  readonly tools: readonly Fields[];
}

export interface LineReading {
  readonly facts: LineFacts;
  readonly claims: LineClaims;
  /** The fields of the state that the line sets. */
  readonly settings?: Fields;
  /** Set if the settings count only when this is the log's first line. */
  readonly onlyFirst?: true;
}

/** What a line has to tell whoever imports its log. */
export interface Notices {
  /** The title that the line gives its conversation. The last one in a file wins. */
  readonly title?: string;
  /** A title that the tool made up. It counts only if no line has a `title`. */
  readonly suggestedTitle?: string;
  /** A sentence on what the tool would send its model because of this line, but an import cannot have. */
  readonly warning?: string;
}

/** What the command line does so that a tool can go on from an exported file. */
export interface Resuming {
  /** The name of a new file in a folder, if the tool cares about names. */
  fileName?(): string;
  /** Called once the file is written. It may change only a file that the user did not name. */
  prepare(file: string, mayChange: boolean): Promise<ResumeAdvice>;
}

export interface ResumeAdvice {
  /** The words of the command that resumes it. */
  readonly command?: readonly string[];
  readonly note?: string;
}
