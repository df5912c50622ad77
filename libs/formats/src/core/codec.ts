// What a format's folder tells the rest of the program. Nothing else knows one format from another.

import type { LineClaims, LineFacts } from '#domain';
import type { Fields } from './fields.js';
import type { Inheritance } from './inheritance.js';
import type { ExportedPath, Pieces } from './log-export.js';
import type { MessageView } from './view.js';

export interface Codec {
  readonly name: string;
  /** Who defines the messages: a provider's API, an agent framework, or a tool that saves files. */
  readonly kind: 'api' | 'framework' | 'tool';
  /** The format that this one extends. A caller may import its files under that name too. */
  readonly dialectOf?: string;
  /** Set if the provider reads consecutive assistant messages as one turn. */
  readonly joinsReplies?: true;
  /** Set if a message of almost any shape fits, so that fitting alone does not identify the format. */
  readonly acceptsUnknownItems?: true;
  /** Whether the message has a field or a block that is typical of this format. */
  resembles?(message: Fields): boolean;
  /**
   * The message as a model reads it, or undefined if no model is sent it. It checks only what pairing
   * calls and counting tokens rely on, and throws a `FormatMismatch`.
   */
  view(message: unknown): MessageView | undefined;
  /** The JSON text of a new message that holds only text, such as a summary. */
  textMessage(role: 'user' | 'assistant', text: string): string;
  /** For a format that holds the inputs of calls as objects: the exact text of each, with every digit. */
  exactInputs?(message: string): string[];
  /** For a provider that signs reasoning together with the context before it: whether the message has any. */
  hasSignedReasoning?(message: Fields): boolean;
  /** When the message was written, in a form that `toMillis` reads. */
  timeOf?(message: Fields): unknown;
  /** For an API: how the body of a request differs from the usual `{ system, tools, messages }`. */
  readonly request?: {
    readonly names?: { readonly messages: string; readonly system: string };
    /** Whether the fields beside the messages, as JSON text, are typical of this API. */
    resembles?(fields: ReadonlyMap<string, string>): boolean;
  };
  readonly log?: Log;
  readonly document?: DocumentReader;
  readonly database?: DatabaseReader;
  /**
   * For the command line: the conversation of a file that is whole only with the files beside it.
   * Undefined for any other file.
   */
  withFilesBeside?(path: string): Promise<StoredConversation | undefined>;
}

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
   * from the stored texts of both. Never throws. Without it, the editing line is itself the replacement.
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
  /** A prompt as it was typed, if the tool wraps it for the model. The first one may become the title. */
  readonly typed?: string;
  /** A sentence on what the tool would send its model because of this line, but an import cannot have. */
  readonly warning?: string;
}

/** What the command line does so that a tool can go on from an exported file. */
export interface Resuming {
  /** The name of a new file in a folder, if the tool cares about names. */
  fileName?(): string;
  /** Called once the file is written. It may change or rename only a file that the user did not name. */
  prepare(file: string, mayChange: boolean): Promise<ResumeAdvice>;
}

export interface ResumeAdvice {
  /** The file's new path, if it was renamed. */
  readonly file?: string;
  /** The words of the command that resumes it. */
  readonly command?: readonly string[];
  readonly note?: string;
}

/** For a format that saves a conversation as one JSON value. A file may hold a list of such values. */
export interface DocumentReader {
  /** Whether the value is certainly one conversation in this format. */
  owns(document: unknown): boolean;
  /** An id that stays the same from one export to the next. It names the session of a run in a list. */
  idOf?(document: unknown): string | undefined;
  /** `text` is the exact JSON of `document`. Throws a `FormatMismatch` for a document that is damaged. */
  read(text: string, document: unknown): Conversation;
}

export interface Conversation {
  /** Where the document holds its messages, such as `steps`, for error messages. */
  readonly field: string;
  readonly messages: readonly DocumentMessage[];
  /** Other versions of the conversation. Each comes after the one that holds its parent. */
  readonly alternatives?: readonly Alternative[];
  readonly title?: string;
  /** When the conversation last changed, in a form that `toMillis` reads, if its messages do not say. */
  readonly time?: unknown;
  /** The JSON text of an object with any of `model`, `system`, `tools` and `settings`. */
  readonly state?: string;
  /** The document's fields that are not stored. */
  readonly ignored: readonly string[];
  /** Sentences on what the tool would send its model, but the import cannot have. */
  readonly warnings?: readonly string[];
}

export interface DocumentMessage {
  /** The message's exact JSON text. */
  readonly text: string;
  /** Needed only by a conversation that has alternatives, where it must be unique. */
  readonly id?: string;
}

/** The messages that an edited prompt or a regenerated reply led to. They become a branch. */
export interface Alternative {
  /** The id of the message that they follow, or undefined if they start the conversation. */
  readonly parent: string | undefined;
  readonly messages: readonly Required<DocumentMessage>[];
}

/** A private, consistent copy of a SQLite database. */
export interface DatabaseCopy {
  /** The real path of the database that was copied. */
  readonly original: string;
  readonly tables: ReadonlySet<string>;
  rows<Row>(sql: string, ...parameters: (string | number)[]): Iterable<Row>;
}

/** For a tool that keeps its conversations in SQLite. The command line turns each into a file to import. */
export interface DatabaseReader {
  owns(database: DatabaseCopy): boolean;
  /** Oldest first. */
  conversations(database: DatabaseCopy): Iterable<StoredConversation>;
}

export interface StoredConversation {
  /** The key of its session. It must stay the same while the conversation grows. */
  readonly key: string;
  readonly title?: string;
  /** The pieces of a file that this format's log or document reader takes. */
  file(): Iterable<string | Uint8Array>;
}
