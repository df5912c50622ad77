import { LRUCache } from 'lru-cache';
import type { BodyRef, StateVersion } from '#domain';
import { applyMergePatches } from '#json';

const CACHE_CHARACTERS = 32 * 1024 * 1024;

export const EMPTY_STATE = '{}';

/** Works out states from their stored patches, starting from the nearest one worked out before. */
export class States {
  private readonly known = new LRUCache<string, string>({
    maxSize: CACHE_CHARACTERS,
    sizeCalculation: (text, name) => text.length + name.length + 100,
  });

  async textOf(
    key: string,
    version: StateVersion | undefined,
    read: (refs: readonly BodyRef[]) => Promise<string[]>,
  ): Promise<string> {
    const nameOf = ({ body }: StateVersion): string => `${body.revision}.${body.offset} ${key}`;
    const missing: StateVersion[] = [];
    let base: string | undefined;
    for (let at = version; at && base === undefined; at = at.previous) {
      base = this.known.get(nameOf(at));
      if (base === undefined) missing.push(at);
    }
    if (!version || missing.length === 0) return base ?? EMPTY_STATE;

    missing.reverse();
    const changes = await read(missing.map(({ body }) => body));
    if (missing[0]?.mode === 'replace') base = changes.shift();
    const text = applyMergePatches(base ?? EMPTY_STATE, changes);
    this.known.set(nameOf(version), text);
    return text;
  }
}
