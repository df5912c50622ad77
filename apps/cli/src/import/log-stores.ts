// Finds a coding agent's other transcript files and their titles. Each folder and each file of titles is read only once.

import { readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { linesAndEnds, type LogFolder, type LogStore } from '#formats';
import { isKnownError } from '../failure.js';
import { withSnapshot } from './snapshots.js';

/** Yields the files in a folder, down to `depth` levels. A missing or unreadable folder counts as empty. */
async function* filesIn({ path, depth }: LogFolder): AsyncGenerator<[name: string, path: string]> {
  for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
    const inner = join(path, entry.name);
    if (!entry.isDirectory()) yield [entry.name, inner];
    else if (depth > 0) yield* filesIn({ path: inner, depth: depth - 1 });
  }
}

/** A `catch` handler for optional files: it turns a read error into undefined, and rethrows bugs. */
export function ignoreUnreadable(error: unknown): undefined {
  if (!isKnownError(error)) throw error;
  return undefined;
}

/** The paths of a folder's transcript files, indexed by the ids in their names. */
interface Listing {
  readonly byId: Map<string, string[]>;
  /** The files that continue each thread. A thread's first file is not included. */
  readonly byThread: Map<string, string[]>;
}

function addTo(paths: Map<string, string[]>, key: string | undefined, path: string): void {
  if (key !== undefined && !paths.get(key)?.push(path)) paths.set(key, [path]);
}

class LogFinder {
  private readonly listings = new Map<string, Listing>();
  private readonly titles = new Map<string, Map<string, string>>();

  constructor(private readonly store: LogStore) {}

  /** Yields the transcript files with this id (copies share one) in the folders around the file `near`, nearest first. */
  async *filesWithId(id: string, near: string): AsyncGenerator<string> {
    for (const folder of this.store.foldersAround(resolve(near)))
      yield* (await this.listingOf(folder)).byId.get(id) ?? [];
  }

  /** Returns the newest file that continues the thread, or undefined if it has only its first file. */
  async latestFileOf(thread: string, near: string): Promise<string | undefined> {
    const paths: string[] = [];
    for (const folder of this.store.foldersAround(resolve(near)))
      paths.push(...((await this.listingOf(folder)).byThread.get(thread) ?? []));
    return paths.sort((a, b) => (basename(a) < basename(b) ? -1 : 1)).at(-1);
  }

  async titleOf(thread: string, near: string): Promise<string | undefined> {
    const path = this.store.titles?.fileFor(resolve(near));
    if (path === undefined) return undefined;
    const titles = this.titles.get(path) ?? (await this.titlesIn(path));
    this.titles.set(path, titles);
    return titles.get(thread);
  }

  private async titlesIn(path: string): Promise<Map<string, string>> {
    const titles = new Map<string, string>();
    await withSnapshot(path, async (file) => {
      for await (const [line] of linesAndEnds(file)) {
        const named = this.store.titles?.read(line);
        if (named) titles.set(named.thread, named.title);
      }
    }).catch(ignoreUnreadable);
    return titles;
  }

  private async listingOf(folder: LogFolder): Promise<Listing> {
    const key = `${folder.depth} ${folder.path}`;
    const known = this.listings.get(key);
    if (known) return known;
    const listing: Listing = { byId: new Map(), byThread: new Map() };
    for await (const [name, path] of filesIn(folder)) {
      addTo(listing.byId, this.store.idOf(name), path);
      addTo(listing.byThread, this.store.threadOf?.(name), path);
    }
    this.listings.set(key, listing);
    return listing;
  }
}

/** Finders are cached for the life of the process, which runs only one command. */
const finders = new Map<LogStore, LogFinder>();

export function finderFor(store: LogStore): LogFinder {
  const finder = finders.get(store) ?? new LogFinder(store);
  finders.set(store, finder);
  return finder;
}
