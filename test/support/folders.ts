import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const made = [];

/** Creates a temporary folder, which is removed when the test file has finished. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'anabranch-test-'));
  made.push(folder);
  return folder;
}

export function removeScratchFolders() {
  for (const folder of made.splice(0))
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}

export const bytesIn = (folder) =>
  Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
