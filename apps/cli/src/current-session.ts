import { chmod, mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** Stores the key of the session that commands use by default. It is kept in the local data folder, even with --url. */
export class CurrentSession {
  private readonly file: string;

  constructor(private readonly folder: string) {
    this.file = join(folder, 'current-session');
  }

  async get(): Promise<string | undefined> {
    await chmod(this.file, 0o600).catch(() => undefined);
    return readFile(this.file, 'utf8').catch(() => undefined);
  }

  async set(key: string): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const draft = `${this.file}.${process.pid}`;
    await writeFile(draft, key, { mode: 0o600 });
    await rename(draft, this.file);
  }

  async forget(key: string): Promise<void> {
    if ((await this.get()) === key) await rm(this.file, { force: true });
  }
}
