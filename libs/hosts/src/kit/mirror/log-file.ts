// A host's transcript as a file of JSON lines. An existing file is never modified.

import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Session } from '#client';
import { isFields, jsonIn, linesIn, type Fields } from '#formats';
import type { Cursor, Line } from '../conversation.js';
import { fitsSeal, sealOf } from './seal.js';

const LINE_FEED = 10;
const CHUNK_BYTES = 2 ** 16;

export function recordIn(text: string): Fields | undefined {
  const value = jsonIn(text);
  return isFields(value) ? value : undefined;
}

/** Exports the conversation at `ref` as lines in a host's format. Lines that are not JSON objects are skipped. */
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

  /** Writes a new file atomically. */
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

  /** Returns 0 if the file does not exist, since hosts create it only at the first message. */
  async size(): Promise<number> {
    return (await stat(this.path).catch(() => undefined))?.size ?? 0;
  }

  bytes(start: number, end: number): AsyncIterable<Buffer> {
    return end > start ? createReadStream(this.path, { start, end: end - 1 }) : Readable.from([]);
  }

  /**
   * Reads the complete lines after the cursor. If the file has changed before the cursor, reading starts again at
   * `cursor.start`, and the store skips the lines that it already has by their ids.
   */
  async *linesAfter(cursor: Cursor | undefined): AsyncGenerator<Line> {
    const { start = 0, offset = 0, seal = '' } = cursor ?? {};
    let at = fitsSeal(await this.lineBefore(offset), seal) ? offset : start;
    for await (const line of linesIn(this.bytes(at, await this.size()))) {
      if (line.at(-1) !== LINE_FEED) return;
      const [location, end] = [`${this.name}:${at}`, (at += line.length)];
      yield { text: line.toString().trim(), location, cursor: () => this.cursorAt(end, start) };
    }
  }

  /** Returns the first line's fields, which are empty if there is no such line yet. */
  async header(): Promise<Fields> {
    for await (const { text } of this.linesAfter(undefined)) return recordIn(text) ?? {};
    return {};
  }

  async cursorAt(offset: number, start: number): Promise<Cursor> {
    return { start, offset, seal: sealOf(await this.lineBefore(offset)) };
  }

  /** Returns the cursor for a file whose lines were all loaded from the store. */
  async end(): Promise<Cursor> {
    const size = await this.size();
    return this.cursorAt(size, size);
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }

  /** Returns the line that ends at the offset. It is empty if the file has become shorter than that. */
  private async lineBefore(offset: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    for (let end = offset <= (await this.size()) ? offset : 0; end > 0; end -= CHUNK_BYTES) {
      const chunk = await buffer(this.bytes(Math.max(0, end - CHUNK_BYTES), end));
      const start = chunk.subarray(0, end === offset ? -1 : undefined).lastIndexOf(LINE_FEED) + 1;
      chunks.unshift(chunk.subarray(start));
      if (start > 0) break;
    }
    return Buffer.concat(chunks);
  }
}
