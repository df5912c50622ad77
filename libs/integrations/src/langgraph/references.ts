// Replaces messages and long texts in a record's values with references, so that each is stored only once.

import { canonicalJson, isFields, type Fields } from '../fields.js';
import { isMessage } from './serialization.js';
import type { Transcript } from './transcript.js';

/** An index into the `held` list of the record stored in `entry`. Without `entry`, the current record's list is meant. */
export type HeldIndex = readonly [at: number, entry?: string];

interface Reference {
  readonly $message?: number;
  /** Stands, in an array, for the branch's messages from index `from` up to but not including `to`. */
  readonly $messages?: [from: number, to: number];
  readonly $held?: HeldIndex;
  /** Wraps a user's object that would otherwise be mistaken for a reference. */
  readonly $plain?: Fields;
}

/** Texts of this length or more are stored once and referred to. Repeating a shorter text is cheaper than fetching it. */
const LONG_TEXT = 256;

const isWorthSharing = (json: unknown): boolean =>
  typeof json === 'string'
    ? json.length >= LONG_TEXT
    : isMessage(json) || (isFields(json) && 'role' in json && 'content' in json);

function referenceIn(json: unknown): Reference | undefined {
  const [name, other] = isFields(json) ? Object.keys(json) : [];
  return name?.startsWith('$') && other === undefined ? (json as Reference) : undefined;
}

/** Replaces the messages and long texts in a record's values with references. `held` collects those not stored elsewhere. */
export class ValueEncoder {
  readonly held: unknown[] = [];
  private readonly own = new Map<string, HeldIndex>();

  constructor(
    private readonly context: Transcript,
    private readonly heldEarlier: ReadonlyMap<string, HeldIndex>,
  ) {}

  encode(json: unknown): unknown {
    if (isWorthSharing(json)) return this.refer(json);
    if (Array.isArray(json)) return this.encodeList(json);
    if (!isFields(json)) return json;
    const fields = Object.fromEntries(
      Object.entries(json).map(([name, value]) => [name, this.encode(value)]),
    );
    return referenceIn(json) ? { $plain: fields } : fields;
  }

  private encodeList(items: readonly unknown[]): unknown[] {
    const list: unknown[] = [];
    for (const item of items) {
      const shared = this.encode(item);
      const at = referenceIn(shared)?.$message;
      const run = referenceIn(list.at(-1))?.$messages;
      if (at === undefined) list.push(shared);
      else if (run?.[1] === at) run[1]++;
      else list.push({ $messages: [at, at + 1] });
    }
    return list;
  }

  private refer(json: unknown): Reference {
    const key = canonicalJson(json);
    const $message = this.context.indexOf(key);
    if ($message !== undefined) return { $message };
    const $held = this.heldEarlier.get(key) ?? this.own.get(key) ?? [this.held.push(json) - 1];
    this.own.set(key, $held);
    return { $held };
  }
}

interface Sources {
  context(): Promise<Transcript>;
  held(place: HeldIndex): Promise<unknown>;
}

export async function resolve(shared: unknown, sources: Sources): Promise<unknown> {
  if (Array.isArray(shared)) {
    const runs: unknown[][] = [];
    for (const item of shared) {
      const run = referenceIn(item)?.$messages;
      const message = run && (await sources.context()).messages.slice(...run);
      runs.push(message ? message.map(({ json }) => json) : [await resolve(item, sources)]);
    }
    return runs.flat();
  }
  if (!isFields(shared)) return shared;
  const { $message, $held, $plain = shared } = referenceIn(shared) ?? {};
  if ($message !== undefined) return (await sources.context()).messages[$message]?.json;
  if ($held) return sources.held($held);
  const fields: [string, unknown][] = [];
  for (const [name, value] of Object.entries($plain))
    fields.push([name, await resolve(value, sources)]);
  return Object.fromEntries(fields);
}
