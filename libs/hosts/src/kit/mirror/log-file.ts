// A transcript that a host keeps as a file of JSON lines. An existing file is only ever read.

import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Session } from '#client';
import { isFields, linesIn, type Fields } from '#formats';
import type { Cursor, Line } from '../host.js';
import { sha256 } from '../store.js';

const LINE_FEED = 10;
const SEAL_BYTES = 1024;

export function recordIn(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The conversation at an entry, as lines of a host's format. Damaged lines are left out. */
export async function* exportedLines(
  session: Session,
  ref: string,
  format: string,
): AsyncGenerator<{ text: string; record: Fields }> {
  const { bytes } = await session.exportFile({ ref, format, as: 'lines' });
  const chunks = Readable.from(bytes).map((chunk) => Buffer.from(chunk as Uint8Array));
  for await (const line of linesIn(chunks)) {
    const text = line.toString().trim();
    const record = recordIn(text);
    if (record) yield { text, record };
  }
}

export class LogFile {
  /** The file's name without its extension. */
  readonly name: string;

  constructor(readonly path: string) {
    this.name = basename(path, '.jsonl');
  }

  /** Writes a new file, which appears whole or not at all. */
  static async create(path: string, lines: AsyncIterable<string>): Promise<LogFile> {
    const draft = `${path}.part`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      const ended = Readable.from(lines).map((line: string) => `${line}\n`);
      await pipeline(ended, createWriteStream(draft, { flags: 'wx', mode: 0o600 }));
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    return new LogFile(path);
  }

  /** 0 if there is no file, since hosts create it only with the first message. */
  async size(): Promise<number> {
    return (await stat(this.path).catch(() => undefined))?.size ?? 0;
  }

  bytes(start: number, end: number): AsyncIterable<Buffer> {
    return end > start ? createReadStream(this.path, { start, end: end - 1 }) : Readable.from([]);
  }

  /**
   * Leaves out a last line that is still being written. If the host has changed the file before the
   * cursor, its own lines are all given again, and the store skips those that it has by their ids.
   */
  async *linesAfter(cursor: Cursor | undefined): AsyncGenerator<Line> {
    const { start = 0, offset = 0, seal } = cursor ?? {};
    let at = seal === (await this.sealAt(offset)) ? offset : start;
    for await (const line of linesIn(this.bytes(at, await this.size()))) {
      if (line.at(-1) !== LINE_FEED) return;
      const [place, end] = [`${this.name}:${at}`, (at += line.length)];
      yield { text: line.toString().trim(), place, cursor: () => this.cursorAt(end, start) };
    }
  }

  async cursorAt(offset: number, start: number): Promise<Cursor> {
    return { start, offset, seal: await this.sealAt(offset) };
  }

  /** The cursor of a file whose lines have all come from the store. */
  async end(): Promise<Cursor> {
    const size = await this.size();
    return this.cursorAt(size, size);
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }

  private async sealAt(offset: number): Promise<string> {
    const end = Math.min(offset, await this.size());
    return sha256(await buffer(this.bytes(Math.max(0, offset - SEAL_BYTES), end)));
  }
}
