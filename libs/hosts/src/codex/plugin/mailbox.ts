// Passes values from one hook of a thread to a later one. Each hook is a separate process, and several may run at once,
// so each value is a file that is written atomically and can be taken only once.

import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';

export interface Notice {
  /** Text to show to the user. */
  readonly text?: string;
  /** Text to give to the model. */
  readonly context?: string;
}

interface MailboxFiles {
  /** The error that kept the last turn from being stored. */
  failure: string;
  /** Set after a restore, for as long as this Codex thread still shows the old conversation and not the restored one. */
  left: {
    /** The shell command that resumes the restored conversation. */
    readonly command: string;
    /** The id of the process that is loading the restored conversation into this thread, if any. */
    readonly loadedBy?: number;
  };
  /** Where the thread was at its latest prompt. Codex does not tell that to the server that runs the model's tools. */
  place: { readonly transcriptPath: string; readonly folder: string };
  [name: `notice-${string}`]: Notice;
  /** The path of a sub-agent's rollout. */
  [name: `subagent-${string}`]: string;
}

export const stateFolder = (home: string): string => join(home, 'anabranch-state');

export class Mailbox {
  private readonly folder: string;

  constructor(home: string, thread: string) {
    this.folder = join(stateFolder(home), basename(thread));
  }

  async put<Name extends keyof MailboxFiles>(name: Name, value: MailboxFiles[Name]): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    const draft = join(this.folder, randomUUID());
    await writeFile(draft, JSON.stringify(value), { mode: 0o600 });
    await rename(draft, join(this.folder, name));
  }

  get<Name extends keyof MailboxFiles>(name: Name): Promise<MailboxFiles[Name] | undefined> {
    return readFile(join(this.folder, name), 'utf8').then(
      (text) => JSON.parse(text) as MailboxFiles[Name],
      () => undefined,
    );
  }

  async take<Name extends keyof MailboxFiles>(name: Name): Promise<MailboxFiles[Name] | undefined> {
    const value = await this.get(name);
    return rm(join(this.folder, name)).then(
      () => value,
      () => undefined,
    );
  }

  async post({ text, context }: Notice): Promise<void> {
    const name = (): `notice-${string}` => `notice-${Date.now()}-${randomUUID()}`;
    if (text) await this.put(name(), { text });
    if (context) await this.put(name(), { context });
  }

  /** Removes and joins all waiting notices of one kind: `text` for the user, or `context` for the model. */
  async collect(kind: keyof Notice): Promise<string> {
    const found: (string | undefined)[] = [];
    for (const name of await this.namesOf('notice-'))
      if ((await this.get(name))?.[kind]) found.push((await this.take(name))?.[kind]);
    if (kind === 'text') found.push(await this.take('failure'));
    return [...new Set(found)].filter(Boolean).join(kind === 'text' ? '\n' : '\n\n');
  }

  async subagents(): Promise<string[]> {
    const paths: string[] = [];
    for (const name of await this.namesOf('subagent-')) paths.push((await this.get(name)) ?? '');
    return paths.filter(Boolean);
  }

  private async namesOf<Start extends string>(start: Start): Promise<`${Start}${string}`[]> {
    const names = await readdir(this.folder).catch((): string[] => []);
    return names.filter((name): name is `${Start}${string}` => name.startsWith(start)).sort();
  }
}
