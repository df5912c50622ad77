import type { BodyIndex } from './common.js';

export type Role = 'system' | 'user' | 'assistant' | 'tool';

export interface ToolCall {
  readonly id: string;
  readonly name: string;
}

/** All that decisions need to know of a message, so that a replay never has to read one. */
export interface MessageFacts {
  /** Absent when no model is shown the message. */
  readonly role?: Role;
  readonly tokens: number;
  readonly calls?: readonly ToolCall[];
  /** The ids of the calls that it answers. */
  readonly results?: readonly string[];
  /** For each of its results that has no id, the tool that the result names. */
  readonly resultsByTool?: readonly string[];
  /** The ids of calls, made or answered here, that may get a result later although nothing waits for it. */
  readonly pending?: readonly string[];
  /** Its provider takes it for the same turn as an assistant message just before it. */
  readonly joins?: true;
  /** It belongs to the turn that is under way, whatever has come between. */
  readonly within?: true;
  /** It is only reasoning, which must not be parted from the message after it. */
  readonly leads?: true;
  /** On a line of a tool's log. */
  readonly line?: LineFacts;
}

/** What later lines of a log need to know of one. The numbers are checksums. */
export interface LineFacts {
  readonly id?: string;
  /** Of what it says, to tell a repeat from another line with its id. */
  readonly says?: number;
  /** Of the id that the lines of one reply share. */
  readonly reply?: number;
  /** The tool wrote it in a speaker's name, so it begins no turn that a rewind counts. */
  readonly aside?: true;
  /** A sub-agent's. */
  readonly sidechain?: true;
  /** It reports a message that may have a line of its own too. */
  readonly echo?: true;
  /** The id of its parent, which was not among the lines before it. */
  readonly awaits?: string;
  /** It is that parent, of the line this many entries back. */
  readonly lateBy?: number;
  /** The id of the first line that the summary under this one keeps. */
  readonly keepFrom?: string;
  /** It is the tool's prompt in a poll, or an answer that has something or nothing to report. */
  readonly poll?: 'prompt' | 'report' | 'quiet';
  /** A compaction that the tool never undoes: a later line cannot go back to before it. */
  readonly final?: true;
}

export interface RecordedMessage extends MessageFacts {
  readonly body: BodyIndex;
}
