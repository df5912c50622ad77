import type { BodyIndex } from './common.js';

export type Role = 'system' | 'user' | 'assistant' | 'tool';

export interface ToolCall {
  readonly id: string;
  readonly name: string;
}

/** Facts extracted from a message when it was appended, so that replaying events never has to parse it. */
export interface MessageFacts {
  /** Absent when the message is never sent to a model, such as a metadata line in an agent's transcript file. */
  readonly role?: Role;
  readonly tokens: number;
  readonly calls?: readonly ToolCall[];
  /** The ids of the tool calls that this message answers. */
  readonly results?: readonly string[];
  /** The tool name of each result in this message that has no call id. */
  readonly resultsByTool?: readonly string[];
  /** The ids of tool calls in or answered by this message that run in the background, and may get a result in a later turn. */
  readonly pending?: readonly string[];
  /** Set when the provider treats this message and an assistant message directly before it as one turn. */
  readonly joins?: true;
  /** Set when this message belongs to the turn in progress, whatever message comes before it. */
  readonly within?: true;
  /** Set when this message contains only reasoning, and must stay with the message that follows it. */
  readonly leads?: true;
  /** Set when this message is a line of the transcript file that an agent, such as Claude Code, writes. */
  readonly line?: LineFacts;
}

/** Facts about a line of an agent's transcript file, which are used to work out how later lines relate to it. */
export interface LineFacts {
  readonly id?: string;
  /** A checksum of the transcript line's content. It tells a repeated line from a different line with the same id. */
  readonly says?: number;
  /** A checksum of the id of a model's reply. Transcript lines with the same value are parts of one reply. */
  readonly reply?: number;
  /** Set on a user or assistant line of a transcript that the agent program made up itself. It does not start a turn. */
  readonly aside?: true;
  /** Set when the transcript line belongs to a sub-agent's conversation, and not to the main conversation. */
  readonly sidechain?: true;
  /** Set when the transcript line only announces a message, which the file may also record in full in another line. */
  readonly echo?: true;
  /** The id that this transcript line names as its parent, if no earlier line had that id. */
  readonly awaits?: string;
  /** Set when this transcript line was written after a line that names it as parent: how many entries back that child is. */
  readonly lateBy?: number;
  /** Set on the parent line of an agent's compaction summary: the id of the first transcript line that is not summarised. */
  readonly keepFrom?: string;
  /** Marks an agent's timer-driven model call: its `prompt`, an answer with something to `report`, or a `quiet` answer. */
  readonly poll?: 'prompt' | 'report' | 'quiet';
  /** Set on a transcript line that records a compaction which the agent never undoes. No later line can rewind past it. */
  readonly final?: true;
}

export interface RecordedMessage extends MessageFacts {
  readonly body: BodyIndex;
}
