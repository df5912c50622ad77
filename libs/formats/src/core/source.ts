import type { MessageView } from './view.js';

/** The format-specific rules that are needed to convert a format's assistant messages to another format. */
export interface ReplyRules {
  /** Set if the provider reads consecutive assistant messages as one turn. */
  readonly joinsReplies?: true;
  /** Returns the original JSON text of each tool call's input, because parsing would round large numbers. */
  exactInputs?(message: string): string[];
}

/** A stored message, ready to be written in another format. */
export interface Source {
  readonly entry: string;
  readonly format: string;
  readonly codec: ReplyRules;
  readonly text: string;
  readonly view: MessageView;
  /** An id shared by all transcript lines of one assistant reply, since tool results may come between those lines. */
  readonly reply: number | undefined;
  /** True if the transcript file has this line before its parent line, so a tool result here may precede its call. */
  readonly isEarly: boolean;
  /** Maps call ids to tool names, for results in this message that arrived after their call's turn. */
  readonly lateResults?: ReadonlyMap<string, string>;
  /** True if the messages before this message are exactly those that the model saw when it wrote this message. */
  readonly hasItsPrefix: boolean;
}
