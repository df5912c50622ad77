import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { bodyKey, currentBody, type BodyRef, type Session, type StateVersion } from '#domain';
import { applyMergePatches } from '#json';

export const EMPTY_STATE = '{}';

const CACHED_CHARACTERS = 32 * 2 ** 20;
const READ_AT_ONCE = { versions: 1000, bytes: 4 * 2 ** 20 };
/** How far back `mostBytes` looks for a state of known size. */
const VERSIONS_TO_ADD_UP = 64;

type ReadBodies = (session: Session, refs: readonly BodyRef[]) => Promise<Uint8Array[]>;

/** Consecutive versions whose bodies are read together. */
interface Batch {
  readonly newest: StateVersion;
  versions: number;
  bytes: number;
}

const nameOf = ({ key, erasedAt }: Session, { body }: StateVersion): string =>
  `${bodyKey(body)} ${erasedAt} ${key}`;

/** Builds the agent's state from its stored patches, and caches the text. */
export class States {
  private readonly texts = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    // A state larger than the cache counts as filling it, so that it is not built again for every read.
    sizeCalculation: (text, name) => Math.min(text.length + name.length + 100, CACHED_CHARACTERS),
  });
  /** Readers of one state share one build, and so its memory. */
  private readonly building = new Map<string, Promise<string>>();

  constructor(private readonly read: ReadBodies) {}

  async textOf(session: Session, version: StateVersion | undefined): Promise<string> {
    if (!version) return EMPTY_STATE;
    const name = nameOf(session, version);
    const known = this.texts.get(name) ?? this.building.get(name);
    if (known !== undefined) return known;

    const build = this.build(session, version);
    this.building.set(name, build);
    try {
      const text = await build;
      this.texts.set(name, text);
      return text;
    } finally {
      this.building.delete(name);
    }
  }

  /**
   * An upper bound on a state's size, found without reading bodies: a patch adds at most its own size. Returns Infinity if more
   * than `VERSIONS_TO_ADD_UP` versions lead back to a cached state, or to the start.
   */
  mostBytes(session: Session, version: StateVersion | undefined): number {
    let bytes = 0;
    for (let at = version, count = 0; at; at = at.previous) {
      const text = this.texts.peek(nameOf(session, at));
      if (text !== undefined) return bytes + Buffer.byteLength(text);
      if (++count > VERSIONS_TO_ADD_UP) return Infinity;
      bytes += currentBody(session, at.body).bytes;
    }
    return bytes;
  }

  /** Applies patches to the nearest earlier state that is cached, or was set whole. */
  private async build(session: Session, version: StateVersion): Promise<string> {
    const batches: Batch[] = [];
    let base: Uint8Array | undefined;
    for (let at: StateVersion | undefined = version; at; at = at.previous) {
      const cached = this.texts.get(nameOf(session, at));
      if (cached !== undefined) base = Buffer.from(cached);
      else if (at.mode === 'replace') [base] = await this.read(session, [at.body]);
      if (base) break;

      let batch = batches.at(-1);
      if (!batch || batch.versions >= READ_AT_ONCE.versions || batch.bytes >= READ_AT_ONCE.bytes) {
        if (batch) await nextTurn();
        batches.push((batch = { newest: at, versions: 0, bytes: 0 }));
      }
      batch.versions++;
      batch.bytes += at.body.bytes;
    }
    const patches = this.patchesIn(session, batches.reverse());
    const bytes = await applyMergePatches(base ?? Buffer.from(EMPTY_STATE), patches);
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  }

  private async *patchesIn(session: Session, batches: Batch[]): AsyncGenerator<Uint8Array> {
    for (const [index, { newest, versions }] of batches.entries()) {
      if (index > 0) await nextTurn();
      const refs: BodyRef[] = [];
      let at: StateVersion | undefined = newest;
      for (; at && refs.length < versions; at = at.previous) refs.push(at.body);
      yield* await this.read(session, refs.reverse());
    }
  }
}
