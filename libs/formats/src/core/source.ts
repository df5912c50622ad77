import type { MessageView } from './view.js';

/** The part of a codec that is needed to write its replies in another format. */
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
  /** An id shared by the lines of one reply, for logs that may put tool results between those lines. */
  readonly reply: number | undefined;
  /** True if the log has this line before its parent, so that a result in it may precede its call. */
  readonly isEarly: boolean;
  /** Maps call ids to tool names, for results in this message that arrived after their call's turn. */
  readonly lateResults?: ReadonlyMap<string, string>;
  /** True if the messages before this one are exactly those that the model saw when it wrote this one. */
  readonly hasItsPrefix: boolean;
}
