import type { PlacedMessage } from '#domain';
import { paced } from '#session-store';

/** A list of messages that may be too long to hold in memory. A position is a message, or an entry with a few. */
export interface MessageList {
  readonly start: number;
  readonly end: number;
  between(start: number, end: number): Iterable<readonly PlacedMessage[]>;
}

export type Side = 'first' | 'last';

export interface BatchSize {
  readonly messages: number;
  readonly bytes: number;
}

/** The middle of a list, from which batches are taken at either end. */
export class UnreadMessages {
  private start: number;
  private end: number;
  /** Messages that were fetched from the list for each side, and not taken yet. Both are oldest first. */
  private readonly fetched: Record<Side, PlacedMessage[]> = { first: [], last: [] };

  constructor(private readonly list: MessageList) {
    ({ start: this.start, end: this.end } = list);
  }

  get count(): number {
    return this.end - this.start + this.fetched.first.length + this.fetched.last.length;
  }

  /** Takes messages from one side until they reach `size`, and returns them oldest first. */
  async take(side: Side, size: BatchSize): Promise<PlacedMessage[]> {
    if (this.fetched[side].length === 0) this.fetched[side] = await this.fetch(side, size.messages);
    const fetched = this.fetched[side];
    const batch: PlacedMessage[] = [];
    for (let bytes = 0; bytes < size.bytes;) {
      const placed = side === 'first' ? fetched.shift() : fetched.pop();
      if (!placed) break;
      batch.push(placed);
      bytes += placed.message.body.bytes;
    }
    return side === 'first' ? batch : batch.reverse();
  }

  private async fetch(side: Side, most: number): Promise<PlacedMessage[]> {
    const count = Math.min(most, this.end - this.start);
    if (count === 0) return this.fetched[side === 'first' ? 'last' : 'first'].splice(0);
    const from = side === 'first' ? this.start : this.end - count;
    if (side === 'first') this.start += count;
    else this.end -= count;
    const messages: PlacedMessage[] = [];
    for await (const slice of paced(this.list.between(from, from + count))) messages.push(...slice);
    return messages;
  }
}
