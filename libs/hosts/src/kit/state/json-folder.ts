import { randomUUID } from 'node:crypto';
import { chmod, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { ZodType } from 'zod';
import { jsonIn } from '#formats';
import { ignoreMissingFile } from '../errors.js';
import { sha256 } from '../store.js';

/** A folder with one small JSON file for each conversation. Several processes may share it. */
export class JsonFolder<Value> {
  constructor(
    private readonly folder: string,
    private readonly schema: ZodType<Value>,
  ) {}

  async get(id: string): Promise<Value | undefined> {
    await chmod(this.fileOf(id), 0o600).catch(() => undefined);
    const text = await readFile(this.fileOf(id), 'utf8').catch(ignoreMissingFile);
    return this.schema.safeParse(jsonIn(text ?? '')).data;
  }

  async set(id: string, value: Value): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const draft = `${this.fileOf(id)}.${randomUUID()}`;
    try {
      await writeFile(draft, JSON.stringify(value), { mode: 0o600, flush: true });
      await rename(draft, this.fileOf(id));
    } finally {
      await rm(draft, { force: true });
    }
  }

  delete(id: string): Promise<void> {
    return rm(this.fileOf(id), { force: true });
  }

  /** Lists the ids. One that was hashed is given as its hash, which names the same file. */
  async ids(): Promise<string[]> {
    const names = (await readdir(this.folder).catch(ignoreMissingFile)) ?? [];
    return names.filter((name) => name.endsWith('.json')).map((name) => basename(name, '.json'));
  }

  async *values(): AsyncGenerator<Value> {
    for (const id of await this.ids()) {
      const value = await this.get(id);
      if (value) yield value;
    }
  }

  /** An id that is not a safe file name, such as a chat's key, is hashed. */
  private fileOf(id: string): string {
    return join(this.folder, `${/^[\w-]{1,200}$/.test(id) ? id : sha256(id)}.json`);
  }
}
