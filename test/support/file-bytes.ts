import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Returns the bytes of all files under a folder. Another process reads them, since closing a file would drop this one's locks on it. */
export function bytesUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  return execFileSync('cat', files, { maxBuffer: 2 ** 30 });
}

/** Returns the numbers N of all marks `<mark N>` in the files under a folder. */
export const marksUnder = (folder) =>
  new Set(
    Array.from(
      bytesUnder(folder)
        .toString('latin1')
        .matchAll(/<mark (\d+)>/g),
      ([, n]) => Number(n),
    ),
  );
