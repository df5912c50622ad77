import type { BodyIndex } from './common.js';

export type Role = 'system' | 'user' | 'assistant' | 'tool';

export interface ToolCall {
  readonly id: string;
  readonly name: string;
}

/** Facts extracted from a message when it was appended, so that replaying events never has to parse it. */
export interface MessageFacts {
  /** Absent when the message is never sent to a model, such as a log's bookkeeping line. */
  readonly role?: Role;
  readonly tokens: number;
  readonly calls?: readonly ToolCall[];
  /** The ids of the tool calls that this message answers. */
  readonly results?: readonly string[];
  /** The tool name of each result in this message that has no call id. */
  readonly resultsByTool?: readonly string[];
  /** The ids of this message's calls or results that may get a later result without blocking the conversation. */
  readonly pending?: readonly string[];
  /** Set when the provider treats this message and an assistant message directly before it as one turn. */
  readonly joins?: true;
  /** Set when this message belongs to the turn in progress, whatever message comes before it. */
  readonly within?: true;
  /** Set when this message contains only reasoning, and must stay with the message that follows it. */
  readonly leads?: true;
  /** Set when this message is a line of a tool's log, such as a coding agent's session file. */
  readonly line?: LineFacts;
}

/** Facts about a line of a tool's log, which are used to work out how later lines relate to it. */
export interface LineFacts {
  readonly id?: string;
  /** A checksum of the line's content. It distinguishes a repeated line from a different line with the same id. */
  readonly says?: number;
  /** A checksum of the reply's id. Lines with the same value are parts of one model reply. */
  readonly reply?: number;
  /** Set when the tool generated this user or assistant line itself. Such a line does not start a turn. */
  readonly aside?: true;
  /** Set when the line belongs to a sub-agent's conversation, and not to the main one. */
  readonly sidechain?: true;
  /** Set when the line is a notification of a message that the log may also record in a line of its own. */
  readonly echo?: true;
  /** Set when the line's parent was not among the earlier lines: the id of that parent. */
  readonly awaits?: string;
  /** Set when this line is the missing parent of an earlier one: how many entries back that line is. */
  readonly lateBy?: number;
  /** Set when this line's child is a compaction summary: the id of the first line that the compaction keeps. */
  readonly keepFrom?: string;
  /** Marks a tool's timed poll of its model: the `prompt`, an answer with a `report`, or a `quiet` answer without. */
  readonly poll?: 'prompt' | 'report' | 'quiet';
  /** Set on a compaction that the tool never undoes. Later lines cannot rewind to before it. */
  readonly final?: true;
}

export interface RecordedMessage extends MessageFacts {
  readonly body: BodyIndex;
}
