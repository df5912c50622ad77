// Joins a transcript file with the lines that it inherits from older files, so that the server gets one whole transcript.

import { basename, resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  inheritanceOf,
  linesAndEnds,
  partOf,
  type Base,
  type Inheritance,
  type ReadableFile,
} from '#formats';
import type { Conversation } from './conversation.js';
import { finderFor, ignoreUnreadable } from './log-stores.js';
import { withCopy } from './snapshots.js';
import { withUnpacked } from './unpacking.js';

/** The part of an older transcript file that a newer one continues from: its first `size` bytes after decompression. */
interface Prefix {
  readonly path: string;
  readonly size: number;
  readonly inheritance: Inheritance | undefined;
}

const LINE_FEED = 0x0a;

/** Returns the part of this file that a newer transcript continues from, or undefined if the file lacks some of it. */
function prefixOf(path: string, base: Base): Promise<Prefix | undefined> {
  return withUnpacked(path, async (file) => {
    for await (const [line, size] of linesAndEnds(file))
      if (base.endsAt(line)) return { path, size, inheritance: await inheritanceOf(file) };
    return undefined;
  }).catch(ignoreUnreadable);
}

/** Returns the parts of older transcript files that this one continues from, oldest first. Stops at a missing file. */
async function prefixesOf(path: string, own: Inheritance): Promise<Prefix[]> {
  const finder = finderFor(own.store);
  const prefixes: Prefix[] = [];
  const used = new Set([resolve(path)]);
  for (let { base } = own; base;) {
    let prefix: Prefix | undefined;
    for await (const candidate of finder.filesWithId(base.id, path)) {
      if (!used.has(candidate)) prefix = await prefixOf(candidate, base);
      if (prefix) break;
    }
    if (!prefix) break;
    used.add(prefix.path);
    prefixes.push(prefix);
    base = prefix.inheritance?.base;
  }
  return prefixes.reverse();
}

/** Returns the file to name the session after: the conversation's first file, or this file if the user has renamed it. */
async function firstFileOf(
  path: string,
  { store, thread }: Inheritance,
  prefixes: readonly Prefix[],
): Promise<string> {
  const id = store.idOf(basename(path));
  if (thread === undefined || id === undefined || id === thread) return path;
  for await (const first of finderFor(store).filesWithId(thread, path)) return first;
  return prefixes.find(({ inheritance }) => inheritance?.thread === thread)?.path ?? path;
}

async function outdatedWarning(
  path: string,
  { store, thread }: Inheritance,
): Promise<string | undefined> {
  const id = store.idOf(basename(path));
  if (thread === undefined || id === undefined) return undefined;
  const latest = await finderFor(store).latestFileOf(thread, path);
  if (latest === undefined || store.idOf(basename(latest)) === id) return undefined;
  return `The tool has taken back the end of this file, and goes on in ${latest}. Import that one to have the conversation as it is now.`;
}

/** Streams an inherited part, ending with a line feed. Its file is open only while it is being read. */
async function* chunksOf({ path, size }: Prefix): AsyncGenerator<Uint8Array> {
  const stream = new PassThrough();
  withUnpacked(path, (file) =>
    pipeline(partOf(file, { start: 0, end: size }).chunks(), stream),
  ).catch((error: unknown) => stream.destroy(error as Error));
  let last: number | undefined;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    last = chunk.at(-1);
    yield chunk;
  }
  if (last !== LINE_FEED) yield Uint8Array.of(LINE_FEED);
}

async function* joined(prefixes: readonly Prefix[], own: ReadableFile): AsyncGenerator<Uint8Array> {
  for (const prefix of prefixes) yield* chunksOf(prefix);
  yield* own.chunks();
}

/** Joins a transcript file with the older files that it continues. Returns undefined if its format has no such links. */
export async function joinedLog(
  path: string,
  file: ReadableFile,
): Promise<Conversation | undefined> {
  const own = await inheritanceOf(file);
  if (!own) return undefined;
  const prefixes = await prefixesOf(path, own);
  return {
    path: await firstFileOf(path, own, prefixes),
    title: own.thread && (await finderFor(own.store).titleOf(own.thread, path)),
    caveat: () => outdatedWarning(path, own),
    open: (use) => (prefixes.length > 0 ? withCopy(joined(prefixes, file), path, use) : use(file)),
  };
}
