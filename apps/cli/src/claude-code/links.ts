import { createHash } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Invocation } from '../invocation.js';
import { recordIn } from './transcript.js';

const link = z.object({
  key: z.string(),
  branch: z.string(),
  head: z.string(),
  version: z.number(),
  /** The bytes that came from an export or an import, and are never appended. */
  start: z.number(),
  /** The bytes that the branch holds. */
  offset: z.number(),
  seal: z.string(),
});

/** Where a transcript's new lines go, and where that branch stood after its last ones. */
export type Link = z.infer<typeof link>;

/** A file for each transcript, in a folder for each store. */
export class Links {
  private readonly folder: string;

  constructor({ data, url }: Invocation['settings']) {
    const store = url ? createHash('sha256').update(url).digest('hex').slice(0, 16) : 'local';
    this.folder = join(data, 'claude-code', store);
  }

  async get(id: string): Promise<Link | undefined> {
    const text = await readFile(join(this.folder, `${id}.json`), 'utf8').catch(() => '');
    return link.safeParse(recordIn(text)).data;
  }

  async set(id: string, value: Link): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const file = join(this.folder, `${id}.json`);
    await writeFile(`${file}.${process.pid}`, JSON.stringify(value));
    await rename(`${file}.${process.pid}`, file);
  }
}
