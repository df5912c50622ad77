import { coerceMessageLikeToMessage, type BaseMessageLike } from '@langchain/core/messages';
import { invalid } from '../errors.js';
import { canonicalJson } from '../fields.js';
import type { Extent } from './records.js';
import { fromJson, hashOf, isMessage, toJson } from './serialization.js';

export interface Message {
  readonly entry: string;
  readonly json: unknown;
  readonly key: string;
  /** The message's canonical JSON after LangChain has loaded and serialised it again, which may add fields to `key`. */
  readonly alias: string;
  /** A hash of the context up to and including this message. */
  readonly digest: string;
}

const chainHash = (digest: string, stored: unknown): string =>
  hashOf(digest + JSON.stringify(stored));

/** Converts another writer's message to a LangChain message with an id, so that a graph can edit or remove it. */
async function asGraphMessage(stored: unknown, entry: string, digest: string): Promise<unknown> {
  if (isMessage(stored) && 'additional_kwargs' in stored.kwargs) return stored;
  try {
    const message = coerceMessageLikeToMessage((await fromJson(stored)) as BaseMessageLike);
    if (!message.id) message._updateId(`anabranch-${digest}`);
    return await toJson(message);
  } catch {
    throw invalid(
      `LangChain cannot read the message in entry ${entry}. Restore the branch to before it.`,
    );
  }
}

/** The messages of one context, indexed by their content. */
export class Transcript {
  private readonly places = new Map<string, number>();

  constructor(readonly messages: readonly Message[] = []) {
    for (const [at, { key, alias }] of messages.entries()) this.places.set(alias, at).set(key, at);
  }

  get extent(): Extent {
    return { length: this.messages.length, digest: this.messages.at(-1)?.digest ?? '' };
  }

  startsWith({ length, digest }: Extent): boolean {
    return length === 0 || this.messages[length - 1]?.digest === digest;
  }

  indexOf(key: string): number | undefined {
    return this.places.get(key);
  }

  /** Returns the same key for a message whether or not it has been loaded and serialised again since it was stored. */
  identify(json: unknown): string {
    const key = canonicalJson(json);
    return this.messages[this.indexOf(key) ?? -1]?.key ?? key;
  }

  /** Returns a transcript with this one's first `keep` messages, followed by `added`. */
  async with(
    keep: number,
    added: readonly unknown[],
    entries: readonly string[] = [],
  ): Promise<Transcript> {
    if (keep === this.messages.length && added.length === 0) return this;
    const messages = this.messages.slice(0, keep);
    for (const [at, stored] of added.entries()) {
      const entry = entries[at] ?? '';
      const digest = chainHash(messages.at(-1)?.digest ?? '', stored);
      const json = await asGraphMessage(stored, entry, digest);
      const [key, again] = [canonicalJson(json), canonicalJson(await toJson(await fromJson(json)))];
      messages.push({ entry, json, key, alias: again === key ? key : again, digest });
    }
    return new Transcript(messages);
  }

  /** Returns a copy in which the messages after the first `keep` have the entry ids that the server gave them. */
  withEntries(keep: number, entries: readonly string[]): Transcript {
    return new Transcript(
      this.messages.map((message, at) =>
        at < keep ? message : { ...message, entry: entries[at - keep] ?? '' },
      ),
    );
  }
}
