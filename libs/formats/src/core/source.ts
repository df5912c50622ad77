import type { Codec } from './codec.js';
import type { MessageView } from './view.js';

/** A stored message, ready to be written in another format. */
export interface Source {
  readonly entry: string;
  readonly format: string;
  readonly codec: Codec;
  readonly text: string;
  readonly view: MessageView;
  /** An id that the lines of one reply share, in a log that may have results between them. */
  readonly reply: number | undefined;
  /** Its log has it before its parent, so a result in it may come before its call. */
  readonly isEarly: boolean;
  /** The tool of each call, by id, whose result here comes after the call's own turn. */
  readonly lateResults?: ReadonlyMap<string, string>;
  /** The messages before it are exactly those that the model saw when it wrote this one. */
  readonly hasItsPrefix: boolean;
}
