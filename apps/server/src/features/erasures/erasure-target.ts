import type { BodyUse, Session } from '#domain';
import type { StoredEvent } from '#session-store';

export interface Rewritten {
  readonly json: string;
  /** Set if more than a given text is gone. */
  readonly whole?: true;
  /** Set if the text is still in an id or a name that the message needs. */
  readonly isLeft?: true;
}

/** What an erasure is to remove: a text, or whole messages. */
export interface ErasureTarget {
  readonly by: 'text' | 'entries';
  /** Picks the bodies of an event that may have to change. It is called for each event, in order. */
  select(session: Session, stored: StoredEvent, uses: BodyUse[]): BodyUse[] | Promise<BodyUse[]>;
  /** Returns a body without what is erased, or undefined if it has none of that. `isSalted` says whether its digest is. */
  rewrite(json: string, use: BodyUse, isSalted: boolean): Rewritten | undefined;
  /** Returns a label or a reason without what is erased. */
  withoutText(text: string): string;
  /** The same for a title, which may also be a shortened quote of a message. */
  withoutQuote(title: string): string;
  /** The fields of an event that hold the text but cannot be erased, with their values. */
  namesIn(stored: StoredEvent): Iterable<[field: string, value: string]>;
}
