import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Returns the hash and modification time of each file in a folder, to show that nothing has written there. */
export const fingerprintsOfFiles = (folder) =>
  readdirSync(folder).map((name) => ({
    name,
    hash: createHash('sha256')
      .update(readFileSync(join(folder, name)))
      .digest('hex'),
    changed: statSync(join(folder, name)).mtimeMs,
  }));
