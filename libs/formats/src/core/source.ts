import type { Codec } from './codec.js';
import type { MessageView } from './view.js';

/** A stored message, ready to be written in another format. */
export interface Source {
  readonly entry: string;
  readonly format: string;
  readonly codec: Codec;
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
