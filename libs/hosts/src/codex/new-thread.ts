// A restored conversation as a thread of its own, which Codex can resume.

import { appendFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codexResuming } from '#formats';
import { shellWord, usageError } from '#terminal';
import type { Prepared, Target } from '../kit/host.js';
import { exportedLines, LogFile } from '../kit/mirror/log-file.js';
import { Thread } from './rollouts.js';

export async function writeThread(home: string, { session, entry }: Target): Promise<Prepared> {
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
  return { id: new Thread(path).id, load: path, cursor, discard: () => file.remove() };
}

/** Names the thread in the list that `codex resume` shows. */
export function nameThread({ id, home }: Thread, name: string): Promise<void> {
  const line = JSON.stringify({ id, thread_name: name, updated_at: new Date().toISOString() });
  return appendFile(join(home, 'session_index.jsonl'), `${line}\n`);
}

export function resumeCommand({ id, home }: Thread, options: readonly string[]): string {
  const variable = home === join(homedir(), '.codex') ? '' : `CODEX_HOME=${shellWord(home)} `;
  return variable + ['codex', 'resume', id, ...options].map(shellWord).join(' ');
}
