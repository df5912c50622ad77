import type { Codec, Conversation } from './codec.js';
import type { Fields } from './fields.js';

/**
 * Replays a file in JSON Lines whose later lines can replace any of the earlier ones, so that no line's
 * meaning is known before the end. The result is imported as a document is.
 */
export interface Journal {
  /** `text` is the exact JSON of `record`. Never throws. */
  add(text: string, record: Fields): void;
  /** The length of the text that it holds now. */
  readonly size: number;
  conversation(): Conversation;
}

export interface JournalCodec extends Codec {
  journal(): Journal;
}

export const hasJournal = (codec: Codec | undefined): codec is JournalCodec =>
  codec !== undefined && 'journal' in codec;
