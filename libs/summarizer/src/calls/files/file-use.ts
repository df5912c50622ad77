import { posix } from 'node:path';

export interface FileUse {
  path: string;
  change?: 'changed' | 'deleted';
  /** The text that was written or added. */
  written?: string;
  /** The old text that `written` replaced. */
  replaced?: string;
}

const LONGEST_PATH = 300;

const isPath = (path: string): boolean =>
  path.length <= LONGEST_PATH &&
  /^[^\p{C}\u2028\u2029]+$/u.test(path) &&
  !/^(?:\.{1,2}\/?$|\/dev\/)/.test(path);

export const changed = (path: string, written?: string, replaced?: string): FileUse => ({
  path,
  change: 'changed',
  ...(written && { written }),
  ...(replaced && { replaced }),
});

export const deleted = (path: string): FileUse => ({ path, change: 'deleted' });

export const unchanged = ({ path }: FileUse): FileUse => ({ path });

const joined = (a?: string, b?: string): string | undefined => (a && b ? `${a}\n${b}` : (a ?? b));

/** Merges the uses of each file into one. The last change wins, and the written texts are concatenated. */
export function mergeByPath(uses: readonly FileUse[]): FileUse[] {
  const byPath = new Map<string, FileUse>();
  for (const use of uses.filter(({ path }) => isPath(path))) {
    const earlier = byPath.get(use.path);
    if (!earlier || use.change === 'deleted') byPath.set(use.path, use);
    else if (use.change) {
      const written = joined(earlier.written, use.written);
      byPath.set(use.path, changed(use.path, written, joined(earlier.replaced, use.replaced)));
    }
  }
  return [...byPath.values()];
}

/** Returns a function that expands a relative path to the absolute path in `paths` that ends with it, if unique. */
export function pathExpander(paths: ReadonlySet<string>): (path: string) => string {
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
    // A bare file name could be in any folder, so it is expanded only into a folder known to be the project's root.
    return full && (path.includes('/') || roots.has(posix.dirname(full))) ? full : path;
  };
}
