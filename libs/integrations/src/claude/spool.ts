import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';

const WAITING = /^[\da-f]+\.\d+\.[\da-f-]+\.json$/;

function unlessMissing(error: unknown): undefined {
  if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
  throw error;
}

/** Keeps batches on disk, in files named `QUEUE.POSITION.ID.json`. Several processes may share the folder. */
export class Spool {
  private readonly inOrder = pLimit(1);

  constructor(private readonly folder: string) {}

  /** Writes a batch to disk, unless a batch with the same id is already waiting. */
  put(queue: string, id: string, text: string): Promise<void> {
    return this.inOrder(async () => {
      const waiting = await this.list(queue);
      if (waiting.some((name) => name.includes(id))) return;
      const position = Number(waiting.at(-1)?.split('.')[1] ?? 0) + 1;
      const path = join(this.folder, `${queue}.${String(position).padStart(10, '0')}.${id}.json`);
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      try {
        await writeFile(`${path}.part`, text, { mode: 0o600, flush: true });
        await rename(`${path}.part`, path);
      } finally {
        await rm(`${path}.part`, { force: true });
      }
    });
  }

  /** Lists the waiting files whose names begin with `start`, oldest first, after all pending `put` calls finish. */
  waiting(start: string): Promise<string[]> {
    return this.inOrder(() => this.list(start));
  }

  /** Reads a batch's file. Returns undefined if another process has delivered and removed the batch in the meantime. */
  read(name: string): Promise<string | undefined> {
    return readFile(join(this.folder, name), 'utf8').catch(unlessMissing);
  }

  remove(name: string): Promise<void> {
    return rm(join(this.folder, name), { force: true });
  }

  async setAside(name: string): Promise<string> {
    const path = join(this.folder, `${name}.refused`);
    await rename(join(this.folder, name), path).catch(unlessMissing);
    return path;
  }

  /** Deletes all files of a queue, including the `.refused` files of batches that the server rejected. */
  clear(queue: string): Promise<void> {
    return this.inOrder(async () => {
      for (const name of await this.names(queue)) await this.remove(name);
    });
  }

  private async list(start: string): Promise<string[]> {
    return (await this.names(start)).filter((name) => WAITING.test(name)).sort();
  }

  private async names(start: string): Promise<string[]> {
    const names = (await readdir(this.folder).catch(unlessMissing)) ?? [];
    return names.filter((name) => name.startsWith(start));
  }
}
