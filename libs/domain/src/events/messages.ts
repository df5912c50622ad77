import type { BodyIndex, EntryId, Usage } from './common.js';
import type { RecordedMessage } from './message-facts.js';

/** Checksums of the settings that a log's lines have named, such as `model`. */
export type Told = Readonly<Record<string, number>>;

/** Estimates for the parts of the state that a model is sent. A patch names those it replaces. */
export interface StateTokens {
  readonly system?: number;
  readonly tools?: number;
  /** The state's `contextWindow`, or 0 to remove it. */
  readonly window?: number;
}

/** What a line of a log does to the conversation, apart from what it says. */
export interface LineEffects {
  /** The conversation goes on from this entry. What lies between stays on the path, but in no context. */
  readonly resumes?: EntryId;
  /** With `resumes`: it takes the place of its own echo or of a quiet poll, which is no rewind. */
  readonly replaces?: true;
  /** On a line that no model sees: where the lines under it go on from, if not from here. */
  readonly anchor?: EntryId;
  /** With `resumes`: the entry of a compaction that still holds, since the rewind stays in its tail. */
  readonly keeps?: EntryId;
  /** The tool's own compaction. With `tokens`, the line has a summary that can be read. */
  readonly compacts?: { readonly through: EntryId; readonly tokens?: number };
  /** From here on, contexts show the replacement in place of that entry's message, or else nothing. */
  readonly edits?: { readonly target: EntryId; readonly replacement?: RecordedMessage };
  /** A merge patch. */
  readonly state?: { readonly body: BodyIndex; readonly tokens: StateTokens; readonly told: Told };
}

export interface AppendedMessage extends RecordedMessage, LineEffects {
  readonly entry: EntryId;
  readonly id?: string;
  readonly meta?: BodyIndex;
  /** On an imported message: when its file says that it was written, in milliseconds since 1970. */
  readonly writtenAt?: number;
  /** What its file has before and after it, where that is not one line feed: a string of base64. */
  readonly before?: BodyIndex;
  readonly after?: BodyIndex;
}

/** What an imported file says about its conversation. */
export interface LogDescription {
  readonly title?: string;
  readonly startedAt?: string;
  readonly activeAt?: string;
}

export interface MessageEvents {
  MessagesAppended: {
    branch: string;
    parent: EntryId;
    format: string;
    messages: readonly AppendedMessage[];
    /** The caller's ids that were on the path already. */
    skipped?: readonly string[];
    seen?: number;
    /** They hold signed reasoning, and the context was trimmed when it was last read. */
    trimmed?: true;
    usage?: Usage & { entry: EntryId; body: BodyIndex };
    imported?: true;
    /** They came as JSON Lines. */
    asLines?: true;
    /** One of the imported lines rewinds the conversation, so the event starts an epoch. */
    rewinds?: true;
  };
  /** The end of an import, which may have taken many commands. */
  TranscriptImported: {
    branch: string;
    format: string;
    added: number;
    report: BodyIndex;
    log?: LogDescription;
  };
  StateChanged: { branch: string; parent: EntryId; entry: EntryId } & (
    | { mode: 'patch' | 'replace'; body: BodyIndex; tokens: StateTokens; imported?: true }
    | { mode: 'keep'; as: EntryId }
  );
}
