import type { Codec } from './codec.js';
import type { MessageView } from './view.js';

/** A stored message, ready to be written in another format. */
export interface Source {
  readonly entry: string;
  readonly format: string;
  readonly codec: Codec;
  readonly text: string;
  readonly view: MessageView;
  /** What the lines of one reply share, in a log that may have results between them. */
  readonly reply: number | undefined;
  /** Its log has it before its parent, so a result in it may come before its call. */
  readonly isEarly: boolean;
  /** The tool of each call, by id, whose result here comes after the call's own turn. */
  readonly lateResults?: ReadonlyMap<string, string>;
  /** All that comes before it is what its writer had. */
  readonly hasItsPrefix: boolean;
}
