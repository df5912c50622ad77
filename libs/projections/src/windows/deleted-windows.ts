import { sessionStream } from '#session-store';
import { removalsAfter } from '../catalog/removals.js';
import type { CatalogView } from '../catalog/rows.js';
import { keysOf, type RedisLink } from '../redis/redis-link.js';
import type { WindowStore } from './window-store.js';

const REMOVALS_AT_ONCE = 200;
/** The expiry of a catalog's position in Redis, so that those of replaced instances do not pile up. */
const POSITION_KEPT_MS = 7 * 24 * 3_600_000;

/** Catalogs up to this version were kept in Redis, without an expiry. */
const LAST_CATALOG_IN_REDIS = 4;
const OLD_CATALOG_KEPT_MS = 3_600_000;
const OLD_CATALOG_CHECK_MS = 60_000;

/**
 * Removes deleted sessions and erased text from Redis. How far it has got in the catalog's list of those is stored
 * in Redis itself, so a Redis that comes back from an old snapshot also asks for the later ones again.
 */
export class DeletedWindows {
  private oldCatalogsCheckedAt = 0;

  constructor(
    private readonly redis: RedisLink,
    private readonly store: WindowStore,
    private readonly identity: () => Promise<string>,
  ) {}

  async sweep(view: CatalogView): Promise<void> {
    const prefix = keysOf(await this.identity());
    await this.expireOldCatalogs(prefix);

    const key = `${prefix}deletions:${view.build}`;
    const stored = await this.redis.use((client) => client.get(key));
    let place = stored === null ? undefined : Number(stored);
    for (;;) {
      const removals = await removalsAfter(view, place, REMOVALS_AT_ONCE);
      await Promise.all(removals.map((one) => this.store.forget(sessionStream(one.key), one)));
      const reached = removals.at(-1)?.place;
      if (reached === undefined) return;
      place = reached;
      // A full Redis refuses the position, which must not keep the remaining deletions from freeing its memory.
      await this.redis.use((client) =>
        client.set(key, reached, 'PX', POSITION_KEPT_MS).catch(() => undefined),
      );
    }
  }

  /**
   * Gives an earlier release's catalog an expiry, since it has titles and names that no later deletion removes. It is
   * not deleted at once, because instances of that release may still be running. They would build it again.
   */
  private async expireOldCatalogs(prefix: string): Promise<void> {
    if (Date.now() - this.oldCatalogsCheckedAt < OLD_CATALOG_CHECK_MS) return;
    for (let version = 1; version <= LAST_CATALOG_IN_REDIS; version++) {
      const key = `${prefix}{catalog}:${version}`;
      await this.redis.use(async (client) => {
        if ((await client.pttl(key)) === -1) await client.pexpire(key, OLD_CATALOG_KEPT_MS);
      });
    }
    this.oldCatalogsCheckedAt = Date.now();
  }
}
