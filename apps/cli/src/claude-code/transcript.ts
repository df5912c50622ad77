// One of Claude Code's transcript files. An existing one is only ever read.

import { createHash, randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { conversationIn, isFields, linesIn, type Fields } from '#formats';
import { withMembers } from '#json';
import { usageError } from '../failure.js';

const LINE_FEED = 10;
const LAG_MS = 3000;
const POLL_MS = 50;
const TAIL_BYTES = 4 * 2 ** 20;
const SEAL_BYTES = 1024;

export function recordIn(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Claude Code appends to the file that the lines' `sessionId` names, which would be the original. */
async function* ownedBy(id: string, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  for await (const line of linesIn(
    Readable.from(bytes).map((chunk) => Buffer.from(chunk as Uint8Array)),
  )) {
    const text = line.toString().trim();
    const record = recordIn(text);
    if (!record) continue;
    yield `${'sessionId' in record ? withMembers(text, { sessionId: `"${id}"` }) : text}\n`;
  }
}

export class Transcript {
  readonly id: string;

  constructor(readonly path: string) {
    this.id = basename(path, '.jsonl');
  }

  /** Claude Code makes the file with the first message. */
  async size(): Promise<number> {
    return (await stat(this.path).catch(() => undefined))?.size ?? 0;
  }

  bytes(start: number, end: number): AsyncIterable<Buffer> {
    return end > start ? createReadStream(this.path, { start, end: end - 1 }) : Readable.from([]);
  }

  /** Without a last line that is still being written. */
  async *linesFrom(start: number): AsyncGenerator<Buffer> {
    for await (const line of linesIn(this.bytes(start, await this.size())))
      if (line.at(-1) === LINE_FEED) yield line;
  }

  /** Changes if what is before `offset` has been cut or moved. */
  async sealAt(offset: number): Promise<string> {
    const end = Math.min(offset, await this.size());
    const before = await buffer(this.bytes(Math.max(0, offset - SEAL_BYTES), end));
    return createHash('sha256').update(before).digest('hex');
  }

  /** The file lags behind the conversation. A row that does not come in time goes with the next sync. */
  async waitFor(uuid: string): Promise<void> {
    for (let waited = 0; waited < LAG_MS; waited += POLL_MS) {
      const size = await this.size();
      const tail = await buffer(this.bytes(Math.max(0, size - TAIL_BYTES), size));
      const at = tail.indexOf(`"uuid":${JSON.stringify(uuid)}`);
      if (at !== -1 && tail.includes(LINE_FEED, at)) return;
      await sleep(POLL_MS);
    }
  }

  /** A new transcript of the same project. */
  async writeSibling(exported: AsyncIterable<Uint8Array>): Promise<Transcript> {
    const id = randomUUID();
    const path = join(dirname(this.path), `${id}.jsonl`);
    const draft = `${path}.part`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    try {
      await pipeline(ownedBy(id, exported), createWriteStream(draft, { flags: 'wx', mode: 0o600 }));
      if ((await conversationIn(draft)) !== 'main')
        throw usageError('There is no conversation at that point. To start afresh, use /clear.');
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    return new Transcript(path);
  }
}
