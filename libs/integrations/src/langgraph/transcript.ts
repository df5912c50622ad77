import { coerceMessageLikeToMessage, type BaseMessageLike } from '@langchain/core/messages';
import { AnabranchError } from '#client';
import type { Extent } from './records.js';
import { fromJson, hashOf, isMessage, keyOf, toJson } from './serial.js';

export interface Said {
  readonly entry: string;
  readonly json: unknown;
  readonly key: string;
  /** Its key after it has been loaded and serialised again, which may add fields. */
  readonly alias: string;
  /** Of the context up to here. */
  readonly digest: string;
}

const chained = (digest: string, stored: unknown): string =>
  hashOf(digest + JSON.stringify(stored));

/** What Anabranch or another writer has added gets an id, so that a graph can edit or remove it. */
async function adopted(stored: unknown, entry: string, digest: string): Promise<unknown> {
  if (isMessage(stored) && 'additional_kwargs' in stored.kwargs) return stored;
  try {
    const message = coerceMessageLikeToMessage((await fromJson(stored)) as BaseMessageLike);
    if (!message.id) message._updateId(`anabranch-${digest}`);
    return await toJson(message);
  } catch {
    throw new AnabranchError(
      'invalid_request',
      `LangChain cannot read the message in entry ${entry}. Restore the branch to before it.`,
    );
  }
}

/** The messages of one context. */
export class Transcript {
  private readonly places = new Map<string, number>();

  constructor(readonly messages: readonly Said[] = []) {
    for (const [at, { key, alias }] of messages.entries()) this.places.set(alias, at).set(key, at);
  }

  get extent(): Extent {
    return { length: this.messages.length, digest: this.messages.at(-1)?.digest ?? '' };
  }

  startsWith({ length, digest }: Extent): boolean {
    return length === 0 || this.messages[length - 1]?.digest === digest;
  }

  placeOf(key: string): number | undefined {
    return this.places.get(key);
  }

  /** One key for a message, whether or not it has been loaded since it was stored. */
  identify(json: unknown): string {
    const key = keyOf(json);
    return this.messages[this.placeOf(key) ?? -1]?.key ?? key;
  }

  /** The first `keep` messages, and then those. */
  async with(
    keep: number,
    added: readonly unknown[],
    entries: readonly string[] = [],
  ): Promise<Transcript> {
    if (keep === this.messages.length && added.length === 0) return this;
    const messages = this.messages.slice(0, keep);
    for (const [at, stored] of added.entries()) {
      const entry = entries[at] ?? '';
      const digest = chained(messages.at(-1)?.digest ?? '', stored);
      const json = await adopted(stored, entry, digest);
      const [key, again] = [keyOf(json), keyOf(await toJson(await fromJson(json)))];
      messages.push({ entry, json, key, alias: again === key ? key : again, digest });
    }
    return new Transcript(messages);
  }

  /** Once the messages after the first `keep` have been stored. */
  placedAt(keep: number, entries: readonly string[]): Transcript {
    return new Transcript(
      this.messages.map((said, at) =>
        at < keep ? said : { ...said, entry: entries[at - keep] ?? '' },
      ),
    );
  }
}
