// Finds the rollouts (transcript files) of a Codex thread. Forking a thread, or dropping its last turns (a revert), starts
// a new file, which refers to the first part of an older file instead of copying it. The new file "inherits" that part.

import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codexHomeOf, codexStore as store, fieldsIn, type Fields } from '#formats';
import { usageError } from '#terminal';
import { LogFile, recordIn } from '../kit/mirror/log-file.js';

/** The start of a file, up to the byte offset `end`. */
export interface FilePrefix {
  readonly file: LogFile;
  readonly end: number;
}

export interface Entry {
  readonly type: unknown;
  readonly payload: Fields;
  readonly metadata: Fields;
}

export function entryIn(text: string): Entry {
  const { type, payload, metadata } = recordIn(text) ?? {};
  return { type, payload: fieldsIn(payload), metadata: fieldsIn(metadata) };
}

/** Returns the id of the turn that this line starts, or undefined if it starts none. */
export const turnStartedBy = ({ type, payload }: Omit<Entry, 'metadata'>): string | undefined =>
  type === 'event_msg' && payload.type === 'task_started' ? String(payload.turn_id) : undefined;

export const headerOf = async (file: LogFile): Promise<Fields> =>
  fieldsIn((await file.header()).payload);

const threadIdOf = (path: string): string | undefined =>
  store.threadOf?.(basename(path)) ?? store.idOf(basename(path));

/** Returns the time-ordered UUID in the name of a file that Codex began at a rewind, or '' for a thread's first file. */
function revertIdOf(name: string): string {
  const fileName = `${name}.jsonl`;
  return store.threadOf?.(fileName) === undefined ? '' : (store.idOf(fileName) ?? '');
}

export class Thread {
  readonly id: string;
  /** The CODEX_HOME folder that contains the thread. */
  readonly home: string;
  /** The file that Codex was writing to when it called the hook. */
  readonly file: LogFile;
  private listing: LogFile[] | undefined;

  constructor(path: string) {
    const [id, home] = [threadIdOf(path), codexHomeOf(path)];
    if (id === undefined || home === undefined)
      throw usageError('Codex keeps no transcript of this conversation.');
    [this.id, this.home] = [id, home];
    const archived = join(home, 'archived_sessions', basename(path));
    this.file = new LogFile(!existsSync(path) && existsSync(archived) ? archived : path);
  }

  get firstFile(): LogFile {
    return revertIdOf(this.file.name) === '' ? this.file : (this.ownFiles()[0] ?? this.file);
  }

  /** All files of this thread, the oldest first. */
  ownFiles(): LogFile[] {
    const others = this.allFiles().filter(
      ({ path, name }) => name !== this.file.name && threadIdOf(path) === this.id,
    );
    return [...others, this.file].sort((a, b) =>
      revertIdOf(a.name) < revertIdOf(b.name) ? -1 : 1,
    );
  }

  /** Returns the parts of older files that this file continues from, oldest first. A deleted file cuts the chain short. */
  async inheritedBy(file: LogFile): Promise<FilePrefix[]> {
    const parts: FilePrefix[] = [];
    let part = await this.baseOf(file);
    for (const seen = new Set<string>(); part && !seen.has(part.file.name);) {
      seen.add(part.file.name);
      parts.unshift(part);
      part = await this.baseOf(part.file);
    }
    return parts;
  }

  async baseOf(file: LogFile): Promise<FilePrefix | undefined> {
    const { thread_id: id, end_byte_offset: end } = fieldsIn((await headerOf(file)).history_base);
    if (typeof end !== 'number') return undefined;
    const base = this.allFiles().find(({ path }) => store.idOf(basename(path)) === id);
    return base && { file: base, end };
  }

  /** Lists all of Codex's rollouts. That is slow, so an ordinary turn must not need it. */
  private allFiles(): LogFile[] {
    return (this.listing ??= ['sessions', 'archived_sessions']
      .map((name) => join(this.home, name))
      .filter((folder) => existsSync(folder))
      .flatMap((folder) =>
        readdirSync(folder, { recursive: true, encoding: 'utf8' })
          .filter((name) => name.endsWith('.jsonl'))
          .map((name) => new LogFile(join(folder, name))),
      ));
  }
}
