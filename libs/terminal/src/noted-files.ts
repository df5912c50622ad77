// Hashes and checks the files that a checkpoint's notes name. This runs on the user's machine, not the server.

import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Briefing } from '#client';
import { fileError } from './errors.js';
import { checkNotOwnDatabase } from './own-files.js';

export interface FileWarning {
  readonly path: string;
  readonly problem: 'missing' | 'changed' | 'unreadable';
}

type NotedFile = Briefing['files'][number];

const SHA256 = /^(?:sha256:)?([\da-f]{64})$/i;

async function hashOf(path: string): Promise<string> {
  // The path comes from notes that anyone may have written, and reading a device or a pipe might never end.
  if (!(await stat(path)).isFile()) throw new Error('it is not an ordinary file');
  await checkNotOwnDatabase(path);
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Returns the file's hash and its absolute path, so that it can be checked later from any folder. */
export async function noteFile(path: string): Promise<{ path: string; hash: string }> {
  try {
    return { path: resolve(path), hash: await hashOf(path) };
  } catch (error) {
    throw fileError('read', path, error);
  }
}

async function problemWith({ path, hash }: NotedFile): Promise<FileWarning['problem'] | undefined> {
  const noted = SHA256.exec(hash ?? '')?.[1]?.toLowerCase();
  try {
    await stat(path);
    return noted === undefined || (await hashOf(path)) === noted ? undefined : 'changed';
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' || code === 'ENOTDIR' ? 'missing' : 'unreadable';
  }
}

export async function checkFiles({ files }: Briefing): Promise<FileWarning[]> {
  const warnings: FileWarning[] = [];
  for (const file of files) {
    const problem = await problemWith(file);
    if (problem) warnings.push({ path: file.path, problem });
  }
  return warnings;
}
