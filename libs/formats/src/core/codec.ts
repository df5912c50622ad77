// What a format's folder tells the rest of the program. Nothing else knows one format from another.

import type { DatabaseReader, StoredConversation } from './database.js';
import type { DocumentReader, Journal } from './document.js';
import type { Fields } from './fields.js';
import type { Log } from './log.js';
import type { Scripts } from './scripts.js';
import type { CallRecord, CommandOutput, MessageView, Part, ProcessEnding } from './view.js';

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
  /** For a tool that wraps the output of commands: a result's text unwrapped, or undefined if it is not wrapped. */
  commandOutputIn?(result: string): CommandOutput | undefined;
  /** For a tool that tells the model in the user's name when work in the background ends: the notices in a text. */
  processEndingsIn?(text: string): ProcessEnding[];
  /** For a log that records how calls ended in lines that no model is shown: what such a line says. */
  callRecordIn?(line: Fields): CallRecord | undefined;
  readonly scripts?: Scripts;
  /** For a provider that runs tools itself: the call or result in a block that its view leaves unread. */
  hostedCallIn?(block: Fields): Part[] | undefined;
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
  /** For a log that has to be replayed to its end before any of it is stored. */
  journal?(): Journal;
  readonly database?: DatabaseReader;
  /**
   * For the command line: the conversation of a file that is whole only with the files beside it.
   * Undefined for any other file.
   */
  withFilesBeside?(path: string): Promise<StoredConversation | undefined>;
}
