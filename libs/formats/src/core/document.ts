// The part of a codec that reads a whole conversation at once.

import type { Fields } from './fields.js';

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

/**
 * Replays a file in JSON Lines whose later lines can replace any of the earlier ones, so that no line's
 * meaning is known before the end. The result is imported as a document is.
 */
export interface Journal {
  /** `text` is the exact JSON of `record`. Never throws. */
  add(text: string, record: Fields): void;
  /** The length of the text that it holds now. */
  readonly size: number;
  conversation(): Conversation;
}
