import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '#domain';
import { keysOf, type RedisLink } from '../redis/redis-link.js';
import { CATALOG_VERSION } from './layout.js';
import { RedisRows } from './redis-rows.js';
import type { Rows } from './rows.js';
import { SqliteRows, TEMPORARY } from './sqlite-rows.js';

/** The temporary catalog is discarded after this long without use, since it may hold data of deleted sessions. */
const FALLBACK_KEPT_MS = 60_000;

/** Chooses the catalog's store: Redis, a temporary file while Redis is down, or without Redis the data folder. */
export class CatalogStores {
  private shared: RedisRows | undefined;
  private local: Promise<SqliteRows> | undefined;
  private localUsedAt = 0;
  private closed = false;

  constructor(
    private readonly identity: () => Promise<string>,
    private readonly folder: string,
    private readonly redis: RedisLink | undefined,
  ) {}

  async current(): Promise<Rows> {
    const log = await this.identity();
    if (this.closed)
      throw new Problem('unavailable', 'Anabranch is stopping. Try another instance.');
    if (this.redis?.takesWrites) {
      if (Date.now() - this.localUsedAt > FALLBACK_KEPT_MS) void this.closeLocal();
      const key = `${keysOf(log)}{catalog}:${CATALOG_VERSION}`;
      return (this.shared ??= new RedisRows(this.redis, key));
    }
    this.localUsedAt = Date.now();
    return (this.local ??= this.openLocal(log).catch((error: unknown) => {
      this.local = undefined;
      throw error;
    }));
  }

  close(): Promise<void> {
    this.closed = true;
    return this.closeLocal();
  }

  private async openLocal(log: string): Promise<SqliteRows> {
    if (this.redis) return SqliteRows.open(TEMPORARY);
    // If the folder cannot be made, opening the file fails with a better message.
    await mkdir(this.folder, { recursive: true, mode: 0o700 }).catch(() => undefined);
    await this.removeOlderCatalogs().catch(() => undefined);
    return SqliteRows.open(join(this.folder, `catalog-${CATALOG_VERSION}-${log.slice(0, 8)}.db`));
  }

  /** Deletes catalogs of earlier versions. Nothing updates them, so they would keep data of deleted sessions. */
  private async removeOlderCatalogs(): Promise<void> {
    for (const name of await readdir(this.folder)) {
      const version = /^catalog-(\d+)-\w{8}\.db(-wal|-shm)?$/.exec(name)?.[1];
      if (Number(version) < CATALOG_VERSION) await rm(join(this.folder, name), { force: true });
    }
  }

  private async closeLocal(): Promise<void> {
    const { local } = this;
    this.local = undefined;
    (await local?.catch(() => undefined))?.close();
  }
}
