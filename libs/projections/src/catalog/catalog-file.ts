import { access, constants, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { CATALOG_VERSION } from './layout.js';
import { Rows, TEMPORARY } from './rows.js';

/** Deletes catalogs of earlier versions. Nothing updates them, so they would keep data of deleted sessions. */
async function removeOlderCatalogs(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const version = /^catalog-(\d+)-\w{8}\.db(-wal|-shm)?$/.exec(name)?.[1];
    if (Number(version) < CATALOG_VERSION) await rm(join(folder, name), { force: true });
  }
}

/** Opens the catalog of the log with this identity. If the folder cannot be written, the catalog is a temporary file. */
export async function openCatalogFile(
  folder: string,
  identity: string,
  onTemporary: (reason: string) => void,
): Promise<Rows> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
  } catch (error) {
    onTemporary((error as Error).message);
    return Rows.open(TEMPORARY);
  }
  await removeOlderCatalogs(folder).catch(() => undefined);
  return Rows.open(join(folder, `catalog-${CATALOG_VERSION}-${identity.slice(0, 8)}.db`));
}
