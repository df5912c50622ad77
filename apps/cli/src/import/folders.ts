// Finds the files in a folder that could be transcripts, and derives session keys from their names.

import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, extname, join, relative, sep } from 'node:path';
import { containerOf, isUnsupportedText, openingOf } from '#formats';
import { isInDataFolder, isOwnDatabase } from '#terminal';
import { cannotRead } from './snapshots.js';
import { withUnpacked } from './unpacking.js';

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const COMPRESSED = /\.(gz|zstd?)$/i;
/** The extension need not come last, because coding agents archive logs under names like `ID.jsonl.reset.TIME`. */
const TRANSCRIPT_EXTENSION = /\.(jsonl?|ndjson|traj)(?=\.|$)/i;
const STARTS_AS_JSON = /^\s*(\[\s*)*\{\s*"/;

export const isFolder = async (path: string): Promise<boolean> =>
  path !== '-' && (await stat(path).catch(cannotRead(path))).isDirectory();

/** Returns a file's name without its format and compression extensions, so that compressing it keeps its key. */
export function nameOf(path: string): string {
  const name = basename(path).replace(COMPRESSED, '');
  const short = TRANSCRIPT_EXTENSION.test(name)
    ? name.replace(TRANSCRIPT_EXTENSION, '')
    : basename(name, extname(name));
  return short || name;
}

/** Derives a key from a file's name if that holds a UUID, or else from its relative path. Other files never affect it. */
export function keyInFolder(folder: string, path: string): string {
  const name = nameOf(path);
  return UUID.test(name) ? name : join(dirname(relative(folder, path)), name).replaceAll(sep, '/');
}

/** Guesses from its name or first bytes whether a file is a transcript. True if unreadable, so that the import reports it. */
async function couldBeTranscript(path: string): Promise<boolean> {
  if (TRANSCRIPT_EXTENSION.test(basename(path))) return true;
  const opening = await withUnpacked(path, openingOf).catch(() => undefined);
  if (!opening || containerOf(opening)) return true;
  return STARTS_AS_JSON.test(opening.toString()) || isUnsupportedText(opening);
}

/** Lists the possible transcripts in a folder and its subfolders, oldest first. It leaves out Anabranch's own files. */
export async function transcriptsIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(
    cannotRead(folder),
  );
  const files: { path: string; changed: number }[] = [];
  // Someone who names the data folder, as with `--data . import .`, keeps transcripts there.
  const isOwn = (await isInDataFolder(folder))
    ? isOwnDatabase
    : async (path: string) => (await isInDataFolder(path)) || isOwnDatabase(path);
  for (const entry of entries) {
    const path = join(entry.parentPath, entry.name);
    const found = await stat(path).catch(() => undefined);
    const counts = found
      ? found.isFile() && !(await isOwn(path)) && (await couldBeTranscript(path))
      : TRANSCRIPT_EXTENSION.test(entry.name);
    if (counts) files.push({ path, changed: found?.mtimeMs ?? 0 });
  }
  return files
    .sort((a, b) => a.changed - b.changed || (a.path < b.path ? -1 : 1))
    .map(({ path }) => path);
}
