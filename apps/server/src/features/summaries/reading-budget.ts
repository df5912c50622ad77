// The summariser holds its whole input in memory, so there is a limit to how much of a session it is given.

import { parsesToMoreThan } from '#json';
import { cutMiddle, maxPieceLength } from '#summarizer';

/** The limits of one summary's input. `bytes` counts stored bytes, with media, and bounds the time spent on reading. */
export const MOST_READ = { messages: 20_000, characters: 8_000_000, bytes: 512 * 2 ** 20 };
/** One message keeps up to `most` characters while the budget has room, and up to `least` once the budget is spent. */
const OF_ONE_MESSAGE = { most: 2_000_000, least: 20_000 };
const SHORTEST_TEXT = 100;
const MOST_PARSED_BYTES = 16 * 2 ** 20;

/** Parses a stored body. Returns undefined for one with hundreds of thousands of keys or values. */
export const parsedIfSmall = (json: string): unknown =>
  parsesToMoreThan(json, MOST_PARSED_BYTES) ? undefined : JSON.parse(json);

/** Copies a message or a part of one with each string changed. The `url` of media, which may hold its bytes, is left out. */
function withStrings<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === 'string') return change(value) as Value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((one: unknown) => withStrings(one, change)) as Value;
  const copy: Record<string, unknown> = {};
  for (const [name, member] of Object.entries(value))
    if (name !== 'url') copy[name] = withStrings<unknown>(member, change);
  return copy as Value;
}

export class ReadingBudget {
  /** The number of messages of which a part was left out. */
  shortened = 0;
  private readonly used = { messages: 0, characters: 0, bytes: 0 };

  /** The share of the budget that is used, by the limit that is nearest. */
  get share(): number {
    const { messages, characters, bytes } = this.used;
    return Math.max(
      messages / MOST_READ.messages,
      characters / MOST_READ.characters,
      bytes / MOST_READ.bytes,
    );
  }

  countRead(messages: number, bytes: number): void {
    this.used.messages += messages;
    this.used.bytes += bytes;
  }

  /** Copies a message without its media. If it is too long, the middle of its longest texts is left out too. */
  keep<Message extends object>(message: Message): Message {
    const texts: string[] = [];
    let kept = withStrings(message, (text) => (texts.push(text), text));
    const length = texts.reduce((sum, text) => sum + text.length, 0);
    const left = MOST_READ.characters - this.used.characters;
    const room = Math.min(OF_ONE_MESSAGE.most, Math.max(OF_ONE_MESSAGE.least, left));
    if (length > room) {
      const most = maxPieceLength(texts, room, SHORTEST_TEXT);
      kept = withStrings(kept, (text) => cutMiddle(text, most));
      this.shortened++;
    }
    this.used.characters += Math.min(length, room);
    // A piece that was sliced from a string keeps the whole string in memory. A clone does not.
    return structuredClone(kept);
  }
}
