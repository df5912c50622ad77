import { posix } from 'node:path';

export interface FileUse {
  path: string;
  change?: 'changed' | 'deleted';
  /** The new text: what was written or added. */
  written?: string;
  /** The text that it took the place of. */
  replaced?: string;
}

const LONGEST_PATH = 300;

export const isPath = (path: string): boolean =>
  path.length <= LONGEST_PATH &&
  /^[^\p{C}\u2028\u2029]+$/u.test(path) &&
  !/^(?:\.{1,2}\/?$|\/dev\/)/.test(path);

export const changed = (path: string, written?: string, replaced?: string): FileUse => ({
  path,
  change: 'changed',
  ...(written && { written }),
  ...(replaced && { replaced }),
});

export const unchanged = ({ path }: FileUse): FileUse => ({ path });

const joined = (a?: string, b?: string): string | undefined => (a && b ? `${a}\n${b}` : (a ?? b));

/** One use for each file. The last change counts, and the texts add up. */
export function oneEach(uses: readonly FileUse[]): FileUse[] {
  const byPath = new Map<string, FileUse>();
  for (const use of uses.filter(({ path }) => isPath(path))) {
    const earlier = byPath.get(use.path);
    if (!earlier || use.change === 'deleted') byPath.set(use.path, use);
    else if (use.change) {
      const [written, replaced] = [
        joined(earlier.written, use.written),
        joined(earlier.replaced, use.replaced),
      ];
      byPath.set(use.path, changed(use.path, written, replaced));
    }
  }
  return [...byPath.values()];
}

/** Tools name a file in full, and commands from the project's folder. Gives the full path where that is clear. */
export function fullPathsAmong(paths: ReadonlySet<string>): (path: string) => string {
  const fullPaths = new Map<string, string | undefined>();
  const roots = new Set<string>();
  for (const path of paths) {
    const folders = path.startsWith('/') ? path.split('/') : [];
    for (let at = 1; at < folders.length; at++) {
      const end = folders.slice(at).join('/');
      if (!paths.has(end)) continue;
      fullPaths.set(end, fullPaths.has(end) ? undefined : path);
      if (end.includes('/')) roots.add(folders.slice(0, at).join('/'));
    }
  }
  return (path) => {
    const full = fullPaths.get(path);
    // A name without a folder could be anywhere, so it has to be in a folder known to be the project's.
    return full && (path.includes('/') || roots.has(posix.dirname(full))) ? full : path;
  };
}
