import type { BodyIndex, EntryId, Usage } from './common.js';
import type { RecordedMessage } from './message-facts.js';

/** A checksum of the value of each setting, such as `model`, that the lines of a tool's log have set. */
export type Told = Readonly<Record<string, number>>;

/** Estimated tokens of the state's `system` and `tools`. For a patch, only the fields that it sets are present. */
export interface StateTokens {
  readonly system?: number;
  readonly tools?: number;
  /** The state's `contextWindow`, or 0 to remove it. */
  readonly window?: number;
}

/** How a line of a tool's log changes the conversation, apart from adding its own message. */
export interface LineEffects {
  /** The earlier entry that the conversation continues from. Entries after it stay stored, but leave the context. */
  readonly resumes?: EntryId;
  /** Set with `resumes` when the line only replaces its echo or a poll with no report. This is not a rewind. */
  readonly replaces?: true;
  /** Set on a line that is not sent to a model: the entry that its child lines continue from, if not this one. */
  readonly anchor?: EntryId;
  /** Set with `resumes`: the entry of a compaction that still applies, as the rewind ends after what it summarised. */
  readonly keeps?: EntryId;
  /** Set when the tool compacted its context up to the entry `through`. `tokens` is the size of its summary, if any. */
  readonly compacts?: { readonly through: EntryId; readonly tokens?: number };
  /** Set when the line edits the message in the entry `target`. Later contexts have the `replacement`, or omit it. */
  readonly edits?: { readonly target: EntryId; readonly replacement?: RecordedMessage };
  /** Set when the line changes the state: a JSON merge patch. */
  readonly state?: { readonly body: BodyIndex; readonly tokens: StateTokens; readonly told: Told };
}

export interface AppendedMessage extends RecordedMessage, LineEffects {
  readonly entry: EntryId;
  readonly id?: string;
  readonly meta?: BodyIndex;
  /** The time that an imported file gives for the message, in milliseconds since 1970. */
  readonly writtenAt?: number;
  /** The bytes before the line in its imported file, if there are any, in base64. */
  readonly before?: BodyIndex;
  /** The bytes after the line in its imported file, in base64. Absent if they are a single line feed. */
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
    /** The ids of the messages that were not appended, because the branch already had a message with that id. */
    skipped?: readonly string[];
    /** The version of the context that the writer had read. */
    seen?: number;
    /** Set when the messages contain signed reasoning, and the context was trimmed when it was last read. */
    trimmed?: true;
    usage?: Usage & { entry: EntryId; body: BodyIndex };
    imported?: true;
    /** Set when the messages were sent as JSON Lines. */
    asLines?: true;
    /** Set when an imported line rewinds the conversation. The event then starts a new epoch. */
    rewinds?: true;
  };
  /** An import finished. Its messages are in earlier `MessagesAppended` events. */
  TranscriptImported: {
    branch: string;
    format: string;
    added: number;
    report: BodyIndex;
    log?: LogDescription;
  };
  /** The agent's state changed. Mode `keep` restores the state of the entry `as` after a `replaceLast`. */
  StateChanged: { branch: string; parent: EntryId; entry: EntryId } & (
    | { mode: 'patch' | 'replace'; body: BodyIndex; tokens: StateTokens; imported?: true }
    | { mode: 'keep'; as: EntryId }
  );
}
