// The interface that each format implements. The rest of the program handles all formats through it.

import type { DatabaseReader, StoredConversation } from './database.js';
import type { DocumentReader, Journal } from './document.js';
import type { Fields } from './fields.js';
import type { Log } from './log.js';
import type { Scripts } from './scripts.js';
import type { ReplyRules } from './source.js';
import type { CallRecord, CommandOutput, MessageView, Part, ProcessEnding } from './view.js';

export interface Codec extends ReplyRules {
  readonly name: string;
  /** Who defines the messages: a provider's API, an agent framework, or a tool that saves files. */
  readonly kind: 'api' | 'framework' | 'tool';
  /** The format that this one extends. A caller may import this format's files under that name too. */
  readonly dialectOf?: string;
  /** Set if almost any message is valid in this format, so that being valid does not identify the format. */
  readonly acceptsUnknownItems?: true;
  /** Set if the messages that no model is shown are a framework's bookkeeping, which a merge must not copy. */
  readonly hidesBookkeeping?: true;
  /** Whether the message has a field or a block that is typical of this format. */
  resembles?(message: Fields): boolean;
  /**
   * Converts a message to the neutral view, or returns undefined if it is never sent to a model. Throws a
   * `FormatMismatch` if a field that is needed to pair tool calls or count tokens is invalid.
   */
  view(message: unknown): MessageView | undefined;
  /** Returns the JSON text of a new message that contains only text, such as a summary. */
  textMessage(role: 'user' | 'assistant', text: string): string;
  /** Whether the message has reasoning that the provider signed together with the context before it. */
  hasSignedReasoning?(message: Fields): boolean;
  /** Removes the text that the tool wraps around a command's output. Returns undefined if it is not wrapped. */
  commandOutputIn?(result: string): CommandOutput | undefined;
  /** Finds the notices, sent as user text, in which the tool tells its model that a background task has ended. */
  processEndingsIn?(text: string): ProcessEnding[];
  /** Reads the outcome of a tool call from a log line that is never sent to a model. */
  callRecordIn?(line: Fields): CallRecord | undefined;
  readonly scripts?: Scripts;
  /** Reads a call that the provider ran itself, or its result, from a block that `view` treats as unknown. */
  hostedCallIn?(block: Fields): Part[] | undefined;
  /** Returns the time when the message was written, in any form that `toMillis` accepts. */
  timeOf?(message: Fields): unknown;
  /** Describes how this API's request body differs from the usual `{ system, tools, messages }`. */
  readonly request?: {
    readonly names?: { readonly messages: string; readonly system: string };
    /** Whether the request's other fields (given as JSON text) are typical of this API. */
    resembles?(fields: ReadonlyMap<string, string>): boolean;
  };
  readonly log?: Log;
  readonly document?: DocumentReader;
  /** Starts a replay, for a log that must be read to its last line before any message can be stored. */
  journal?(): Journal;
  readonly database?: DatabaseReader;
  /** Completes a file with data from other files in its folder. Returns undefined if the file needs none. */
  withFilesBeside?(path: string): Promise<StoredConversation | undefined>;
}
