// Writes a restored conversation as a new thread, which `codex resume` can open.

import { homedir } from 'node:os';
import { join } from 'node:path';
import { codexResuming } from '#formats';
import { shellWord, usageError } from '#terminal';
import type { Prepared, Target } from '../kit/conversation.js';
import { exportedLines, LogFile } from '../kit/mirror/log-file.js';
import { AppServer } from './app-server.js';
import { Thread } from './rollouts.js';

interface Restored {
  readonly path: string;
  readonly title: string;
}

export async function writeThread(
  home: string,
  { session, entry, title }: Target,
): Promise<Prepared> {
  async function* lines(): AsyncGenerator<string> {
    for await (const { text } of exportedLines(session, entry, 'codex')) yield text;
  }
  const day = new Date().toISOString().slice(0, 'YYYY-MM-DD'.length).split('-');
  const path = join(home, 'sessions', ...day, codexResuming.fileName());
  const file = await LogFile.create(path, lines());
  if (!(await codexResuming.prepare(path, true)).command) {
    await file.remove();
    throw usageError('There is no conversation of Codex at that point. To start afresh, use /new.');
  }
  const cursor = { ...(await file.end()), file: file.name };
  const load = JSON.stringify({ path, title } satisfies Restored);
  return { id: new Thread(path).id, load, cursor, discard: () => file.remove() };
}

export const restoredIn = (load: string): Restored => JSON.parse(load) as Restored;

/** Names the thread. That also adds it to Codex's database, from which `codex resume` makes its list. */
export async function nameThread(
  { id, home }: Thread,
  name: string,
  program: string,
): Promise<void> {
  const server = await AppServer.start(home, program);
  await server.call('thread/name/set', { threadId: id, name }).finally(server.close);
}

export function resumeCommand({ id, home }: Thread, options: readonly string[]): string {
  const variable = home === join(homedir(), '.codex') ? '' : `CODEX_HOME=${shellWord(home)} `;
  return variable + ['codex', 'resume', id, ...options].map(shellWord).join(' ');
}
